#include "calls.hpp"

namespace gradplan::python {
namespace {

struct HeldSimulator {
  Calls calls;
  std::optional<BatchSimulator> simulator;
};

nb::dict run(HeldSimulator& self, RolloutBatch batch, const Flat& actions, const Flat& starts,
             const Given<int>& first_steps) {
  batch.actions = span_of(actions);
  batch.starts = span_of(starts);
  batch.first_steps = span_of(first_steps);
  RolloutResults results;
  self.calls.run([&] { results = self.simulator->run(batch); });
  nb::dict arrays;
  arrays["returns"] = to_array(std::move(results.returns));
  arrays["steps"] = to_array(std::move(results.steps));
  arrays["terminated"] = to_array(std::move(results.terminated));
  arrays["illegal"] = to_array(std::move(results.illegal));
  arrays["broken"] = to_array(std::move(results.broken));
  arrays["rewards"] = to_array(std::move(results.rewards));
  arrays["states"] = to_array(std::move(results.states));
  arrays["observations"] = to_array(std::move(results.observations));
  arrays["action_gradients"] = to_array(std::move(results.action_gradients));
  arrays["start_gradients"] = to_array(std::move(results.start_gradients));
  return arrays;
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
  nb::class_<RolloutBatch>(module, "RolloutBatch")
      .def("__init__", [](RolloutBatch* self, int count, int horizon, std::uint32_t noise, bool common_noise,
                          bool trajectories, bool gradients) {
        new (self) RolloutBatch{.count = count,
                                .horizon = horizon,
                                .noise = noise,
                                .common_noise = common_noise,
                                .trajectories = trajectories,
                                .gradients = gradients};
      });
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
