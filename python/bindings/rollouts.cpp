#include "calls.hpp"

namespace gradplan::python {
namespace {

struct HeldSimulator {
  Calls calls;
  std::optional<BatchSimulator> simulator;
};

template <class Number> using Optional = std::optional<Given<Number>>;

template <class Number> std::span<const Number> if_given(const Optional<Number>& array) {
  return array ? span_of(*array) : std::span<const Number>();
}

/// The results, in their order and shapes. Those that were not asked for are None.
nb::tuple run(HeldSimulator& self, RolloutBatch batch, const Flat& actions, const Optional<double>& starts,
              const Optional<int>& first_steps, const std::vector<std::size_t>& non_fluents,
              const Optional<double>& non_fluent_values, const Optional<double>& reward_seeds,
              const Optional<double>& state_seeds, const Optional<double>& observation_seeds) {
  batch.actions = span_of(actions);
  batch.starts = if_given(starts);
  batch.first_steps = if_given(first_steps);
  batch.non_fluents = non_fluents;
  batch.non_fluent_values = if_given(non_fluent_values);
  batch.reward_seeds = if_given(reward_seeds);
  batch.state_seeds = if_given(state_seeds);
  batch.observation_seeds = if_given(observation_seeds);
  RolloutResults results;
  self.calls.run([&] { results = self.simulator->run(batch); });
  const auto count = static_cast<std::size_t>(batch.count);
  const auto horizon = static_cast<std::size_t>(batch.horizon);
  const auto by_row = [&](bool is_wanted, std::vector<double>& values) {
    const std::size_t width = values.size() / count;
    return is_wanted ? to_array(std::move(values), {count, width}) : nb::none();
  };
  const auto by_step = [&](bool is_wanted, std::vector<double>& values) {
    const std::size_t width = values.size() / count / horizon;
    return is_wanted ? to_array(std::move(values), {count, horizon, width}) : nb::none();
  };
  const bool has_own = batch.gradients && !non_fluents.empty();
  return nb::make_tuple(
      to_array(std::move(results.returns)), to_array(std::move(results.steps)),
      to_array(std::move(results.terminated)), to_array(std::move(results.illegal)),
      to_array(std::move(results.broken)), by_row(batch.trajectories, results.rewards),
      by_step(batch.trajectories, results.states), by_step(batch.trajectories, results.observations),
      by_step(batch.gradients, results.action_gradients), by_row(batch.gradients, results.start_gradients),
      by_step(has_own, results.series_gradients), by_row(has_own, results.non_fluent_gradients));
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
      .def("run", &run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def("state_bounds", [](const Model& model) { return pairs_of(state_bounds(model)); });
  module.def("action_bounds", [](const Model& model) { return pairs_of(action_bounds(model)); });
}

} // namespace gradplan::python
