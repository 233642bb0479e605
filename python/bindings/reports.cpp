#include "calls.hpp"

namespace gradplan::python {
namespace {

nb::str run_page(const Model& model, const Evaluation& evaluation, const report::RunNotes& notes) {
  std::string page;
  Calls().run([&] { page = report::run_page(model, evaluation, notes); });
  return to_text(page);
}

/// Its JSON, its tables and its page.
nb::tuple profile_of(const Model& model, ProfileOptions options) {
  Calls calls;
  options.plan.execution.on_warning = calls.warning_listener();
  Profile result;
  calls.run([&] { result = profile(model, options); });
  std::ranges::for_each(result.warnings, warn);
  return nb::make_tuple(to_text(report::profile_json(model, result)),
                        to_text(report::profile_text(model, result)),
                        to_text(report::profile_page(model, result)));
}

} // namespace

void bind_reports(nb::module_& module) {
  nb::class_<report::RunNotes>(module, "RunNotes")
      .def(nb::init<>())
      .def_rw("subtitle", &report::RunNotes::subtitle)
      .def_rw("horizon", &report::RunNotes::horizon)
      .def_rw("statistics", &report::RunNotes::statistics)
      .def("set_curve",
           [](report::RunNotes& self, const std::vector<Progress>& curve) { self.curve = curve; });
  nb::class_<EvaluationOptions>(module, "EvaluationOptions")
      .def(nb::init<>())
      .def_rw("episodes", &EvaluationOptions::episodes);
  nb::class_<ProfileOptions>(module, "ProfileOptions").def(nb::init<PlanOptions, double, bool, bool, bool>());
  module.def("recording_for_page", &report::recording_for_page);
  module.def("run_page", &run_page);
  module.def("profile", &profile_of);
}

} // namespace gradplan::python
