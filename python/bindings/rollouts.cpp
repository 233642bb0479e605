#include "calls.hpp"

namespace gradplan::python {
namespace {

struct HeldSimulator {
  Calls calls;
  std::optional<BatchSimulator> simulator;
};

nb::object if_wanted(bool is_wanted, std::vector<double>& values) {
  return is_wanted ? to_array(std::move(values)) : nb::none();
}

/// The results, in their order.
nb::tuple run(HeldSimulator& self, RolloutBatch batch, const Flat& actions, const Flat& starts,
              const Given<int>& first_steps, const std::vector<std::size_t>& non_fluents,
              const Flat& non_fluent_values, const Flat& reward_seeds, const Flat& state_seeds,
              const Flat& observation_seeds) {
  batch.actions = span_of(actions);
  batch.starts = span_of(starts);
  batch.first_steps = span_of(first_steps);
  batch.non_fluents = non_fluents;
  batch.non_fluent_values = span_of(non_fluent_values);
  batch.reward_seeds = span_of(reward_seeds);
  batch.state_seeds = span_of(state_seeds);
  batch.observation_seeds = span_of(observation_seeds);
  RolloutResults results;
  self.calls.run([&] { results = self.simulator->run(batch); });
  const bool has_own = batch.gradients && !non_fluents.empty();
  return nb::make_tuple(
      to_array(std::move(results.returns)), to_array(std::move(results.steps)),
      to_array(std::move(results.terminated)), to_array(std::move(results.illegal)),
      to_array(std::move(results.broken)), if_wanted(batch.trajectories, results.rewards),
      if_wanted(batch.trajectories, results.states), if_wanted(batch.trajectories, results.observations),
      if_wanted(batch.gradients, results.action_gradients),
      if_wanted(batch.gradients, results.start_gradients), if_wanted(has_own, results.series_gradients),
      if_wanted(has_own, results.non_fluent_gradients));
}

nb::object pairs_of(const std::vector<Range>& ranges) {
  std::vector<double> bounds;
  for (const auto& [lower, upper] : ranges) {
    bounds.insert(bounds.end(), {lower, upper});
  }
  return to_array(std::move(bounds));
}

} // namespace

void bind_rollouts(nb::module_& module) {
  nb::class_<Relaxation>(module, "Relaxation").def(nb::init<double, double, double>());
  nb::class_<RolloutBatch>(module, "RolloutBatch")
      .def(
          "__init__",
          [](RolloutBatch* self, int count, int horizon, std::uint32_t noise, bool common_noise,
             bool trajectories, bool gradients, std::optional<Relaxation> relaxation) {
            new (self) RolloutBatch{count, horizon,      {},           {},        {},
                                    noise, common_noise, trajectories, gradients, relaxation};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  nb::class_<HeldSimulator>(module, "BatchSimulator")
      .def_static("make",
                  [](const Model& model, Execution execution) {
                    auto held = std::make_unique<HeldSimulator>();
                    execution.on_warning = held->calls.warning_listener();
                    held->calls.run([&] { held->simulator.emplace(model, execution); });
                    return held.release();
                  })
      .def("run", &run);
  module.def("state_bounds", [](const Model& model) { return pairs_of(state_bounds(model)); });
  module.def("action_bounds", [](const Model& model) { return pairs_of(action_bounds(model)); });
}

} // namespace gradplan::python
