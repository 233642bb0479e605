// gradplan._core is private. It mirrors the C++ API on flat arrays, and the package's classes wrap it.

#include "bindings.hpp"

NB_MODULE(_core, module) {
  using namespace gradplan::python;
  // Objects that live until the interpreter ends are no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const gradplan::Error& error) {
      const nb::object kinds = nb::module_::import_("gradplan.errors").attr("KINDS");
      const nb::object type = kinds[static_cast<int>(error.kind())];
      PyErr_SetObject(type.ptr(), to_text(error.what()).ptr());
    }
  });
  bind_model(module);
  bind_options(module);
  bind_results(module);
  bind_planner(module);
  bind_reports(module);
  bind_rollouts(module);
}
