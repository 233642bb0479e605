#include "bindings.hpp"

namespace gradplan::python {
namespace {

/// One of the steps' vectors, step after step.
nb::object joined(const Trajectory& trajectory, std::vector<double> Step::* part) {
  std::vector<double> values;
  for (const Step& step : trajectory.steps) {
    values.insert(values.end(), (step.*part).begin(), (step.*part).end());
  }
  return to_array(std::move(values));
}

nb::list to_texts(const std::vector<std::string>& messages) {
  nb::list texts;
  for (const std::string& message : messages) {
    texts.append(to_text(message));
  }
  return texts;
}

} // namespace

void bind_results(nb::module_& module) {
  nb::enum_<Status>(module, "Status")
      .value("converged", Status::Converged)
      .value("stalled", Status::Stalled)
      .value("budget", Status::Budget)
      .value("interrupted", Status::Interrupted);
  nb::class_<Progress>(module, "Progress")
      .def_ro("step", &Progress::step)
      .def_ro("epochs", &Progress::epochs)
      .def_ro("seconds", &Progress::seconds)
      .def_ro("best_return", &Progress::best_return)
      .def_ro("spent", &Progress::spent);
  nb::class_<PlanStatistics>(module, "PlanStatistics")
      .def_ro("device", &PlanStatistics::device)
      .def_ro("precision", &PlanStatistics::precision)
      .def_ro("plans", &PlanStatistics::plans)
      .def_ro("samples", &PlanStatistics::samples)
      .def_ro("epochs", &PlanStatistics::epochs)
      .def_ro("compile_seconds", &PlanStatistics::compile_seconds)
      .def_ro("optimize_seconds", &PlanStatistics::optimize_seconds)
      .def_ro("status", &PlanStatistics::status)
      .def_ro("method", &PlanStatistics::method)
      .def_ro("residual", &PlanStatistics::residual);
  nb::class_<Trajectory>(module, "Trajectory")
      .def("states", [](const Trajectory& self) { return joined(self, &Step::state); })
      .def("actions", [](const Trajectory& self) { return joined(self, &Step::action); })
      .def("final_state", [](const Trajectory& self) { return to_array(self.final_state); })
      .def("rewards", [](const Trajectory& self) {
        std::vector<double> rewards(self.steps.size());
        std::ranges::transform(self.steps, rewards.begin(), &Step::reward);
        return to_array(std::move(rewards));
      });
  nb::class_<Evaluation>(module, "Evaluation")
      .def_ro("mean", &Evaluation::mean)
      .def_ro("standard_error", &Evaluation::standard_error)
      .def_ro("episodes", &Evaluation::episodes)
      .def_ro("precondition_violations", &Evaluation::precondition_violations)
      .def_ro("invariant_violations", &Evaluation::invariant_violations)
      .def_ro("trajectories", &Evaluation::trajectories)
      .def("broken", [](const Evaluation& self) { return to_texts(self.broken); });
  nb::class_<ExpectedPlan>(module, "ExpectedPlan")
      .def_ro("step", &ExpectedPlan::step)
      .def_ro("trajectory", &ExpectedPlan::trajectory)
      .def("broken", [](const ExpectedPlan& self) { return to_texts(self.broken); });
}

} // namespace gradplan::python
