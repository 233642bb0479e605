#include "calls.hpp"

namespace gradplan::python {

void bind_model(nb::module_& module) {
  const auto without_gil = nb::call_guard<nb::gil_scoped_release>();
  nb::enum_<Vector>(module, "Vector")
      .value("state", Vector::State)
      .value("action", Vector::Action)
      .value("observation", Vector::Observation)
      .value("non_fluent", Vector::NonFluent);
  nb::enum_<ValueKind>(module, "ValueKind")
      .value("bool", ValueKind::Bool)
      .value("int", ValueKind::Int)
      .value("real", ValueKind::Real)
      .value("object", ValueKind::Object);
  nb::class_<Source>(module, "Source")
      .def("__init__",
           [](Source* self, const nb::bytes& name, const nb::bytes& text) {
             new (self) Source{{name.c_str(), name.size()}, {text.c_str(), text.size()}};
           })
      .def_static("read", &Source::read)
      .def_prop_ro("text", [](const Source& self) { return nb::bytes(self.text.data(), self.text.size()); });
  nb::class_<NonFluentValue>(module, "NonFluentValue")
      .def(nb::init<std::size_t, double>())
      .def_ro("index", &NonFluentValue::index)
      .def_ro("value", &NonFluentValue::value);
  nb::class_<NonFluentSeries>(module, "NonFluentSeries")
      .def(nb::init<std::size_t, std::vector<double>, int, bool>())
      .def_ro("index", &NonFluentSeries::index)
      .def_ro("values", &NonFluentSeries::values)
      .def_ro("first_step", &NonFluentSeries::first_step)
      .def_ro("is_endless", &NonFluentSeries::is_endless);

  nb::class_<Model>(module, "Model")
      .def_static(
          "parse",
          [](const std::vector<Source>& sources, const std::string& instance) {
            return Model::parse(sources, {instance});
          },
          without_gil)
      .def_prop_ro("domain_name", &Model::domain_name)
      .def_prop_ro("instance_name", &Model::instance_name)
      .def_prop_ro("horizon", &Model::horizon)
      .def_prop_ro("discount", &Model::discount)
      .def("warn", [](const Model& self) { std::ranges::for_each(self.warnings(), warn); })
      .def("size", &Model::size)
      .def("name", &Model::name)
      .def("index", &Model::index)
      .def("kind", &Model::kind)
      .def("value_names",
           [](const Model& self, Vector vector, std::size_t index) {
             const std::span<const std::string> names = self.value_names(vector, index);
             return std::vector(names.begin(), names.end());
           })
      .def("initial_state", [](const Model& self) { return to_array(self.initial_state()); })
      .def("default_action", [](const Model& self) { return to_array(self.default_action()); })
      .def("non_fluent", &Model::non_fluent)
      .def("non_fluents", &Model::non_fluents)
      .def("with_non_fluents", &Model::with_non_fluents)
      .def("with_initial_state",
           [](const Model& self, const Flat& state) { return self.with_initial_state(span_of(state)); })
      .def("series", &Model::series)
      .def("with_series", &Model::with_series)
      .def("read_series", [](const Model& self, const Source& csv) { return self.read_series(csv, warn); });
  module.def("find_problem", &find_problem);
}

} // namespace gradplan::python
