#include "bindings.hpp"

namespace gradplan::python {
namespace {

void bind_choices(nb::module_& module) {
  nb::enum_<DeviceKind>(module, "DeviceKind")
      .value("auto", DeviceKind::Auto)
      .value("cpu", DeviceKind::Cpu)
      .value("gpu", DeviceKind::Gpu)
      .value("reference", DeviceKind::Reference);
  nb::enum_<Precision>(module, "Precision")
      .value("auto", Precision::Auto)
      .value("f32", Precision::F32)
      .value("f64", Precision::F64);
  nb::enum_<Mode>(module, "Mode")
      .value("offline", Mode::Offline)
      .value("online", Mode::Online)
      .value("hindsight", Mode::Hindsight);
  nb::enum_<PolicyKind>(module, "PolicyKind")
      .value("plan", PolicyKind::Plan)
      .value("network", PolicyKind::Network)
      .value("value", PolicyKind::Value);
  nb::enum_<Activation>(module, "Activation")
      .value("tanh", Activation::Tanh)
      .value("relu", Activation::Relu)
      .value("elu", Activation::Elu);
  nb::enum_<Optimizer>(module, "Optimizer")
      .value("rmsprop", Optimizer::RmsProp)
      .value("adam", Optimizer::Adam)
      .value("gradientdescent", Optimizer::GradientDescent)
      .value("adagrad", Optimizer::Adagrad)
      .value("adadelta", Optimizer::Adadelta)
      .value("proximalgradientdescent", Optimizer::ProximalGradientDescent)
      .value("proximaladagrad", Optimizer::ProximalAdagrad);
  nb::enum_<Objective::Kind>(module, "ObjectiveKind")
      .value("mean", Objective::Kind::Mean)
      .value("cvar", Objective::Kind::Cvar)
      .value("mean-variance", Objective::Kind::MeanVariance)
      .value("entropic", Objective::Kind::Entropic);
}

} // namespace

/// Members have the names of the keyword options.
void bind_options(nb::module_& module) {
  bind_choices(module);
  nb::class_<Execution>(module, "Execution")
      .def(nb::init<>())
      .def_rw("device", &Execution::device)
      .def_rw("precision", &Execution::precision)
      .def_rw("threads", &Execution::threads)
      .def_rw("seed", &Execution::seed)
      .def_rw("gpus", &Execution::gpus);
  nb::class_<Budget>(module, "Budget")
      .def(nb::init<>())
      .def_rw("epochs", &Budget::epochs)
      .def_rw("time", &Budget::seconds);
  nb::class_<Objective>(module, "Objective").def(nb::init<Objective::Kind, double>());
  nb::class_<NetworkOptions>(module, "NetworkOptions")
      .def_rw("hidden", &NetworkOptions::hidden)
      .def_rw("activation", &NetworkOptions::activation)
      .def_rw("window", &NetworkOptions::window)
      .def_rw("series_window", &NetworkOptions::series_window)
      .def_rw("tf32", &NetworkOptions::tf32);
  nb::class_<PlanOptions>(module, "PlanOptions")
      .def(nb::init<>())
      .def_ro("execution", &PlanOptions::execution)
      .def_ro("network", &PlanOptions::network)
      .def_ro("budget", &PlanOptions::budget)
      .def_rw("mode", &PlanOptions::mode)
      .def_rw("policy", &PlanOptions::policy)
      .def_rw("horizon", &PlanOptions::horizon)
      .def_rw("planning_horizon", &PlanOptions::look_ahead)
      .def_rw("receding", &PlanOptions::receding)
      .def_rw("warm_start", &PlanOptions::warm_start)
      .def_rw("plans", &PlanOptions::plans)
      .def_rw("samples", &PlanOptions::samples)
      .def_rw("batch_size", &PlanOptions::batch)
      .def_rw("optimizer", &PlanOptions::optimizer)
      .def_rw("learning_rate", &PlanOptions::learning_rate)
      .def_rw("objective", &PlanOptions::objective)
      .def_rw("relax", &PlanOptions::relax)
      .def_rw("ignore_invariants", &PlanOptions::ignore_invariants)
      .def_rw("confidence", &PlanOptions::confidence)
      .def_rw("bundle", &PlanOptions::bundle);
}

} // namespace gradplan::python
