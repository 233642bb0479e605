#include "calls.hpp"

namespace gradplan::python {
namespace {

/// A `Planner` or a `Policy`, whose calls run without the GIL.
template <class Agent> struct Held {
  template <class Work> auto call(const Work& work, bool plans = false) {
    std::optional<decltype(work(*agent))> result;
    calls.run([&] { result.emplace(work(*agent)); }, plans);
    return std::move(*result);
  }

  Calls calls;
  /// Its threads report to `calls`, so it ends first.
  std::optional<Agent> agent;
};

using HeldPlanner = Held<Planner>;
using HeldPolicy = Held<Policy>;

HeldPolicy* hold(Policy policy) {
  auto held = std::make_unique<HeldPolicy>();
  held->agent = std::move(policy);
  return held.release();
}

HeldPlanner* make_planner(const Model& model, PlanOptions options, nb::object show) {
  auto held = std::make_unique<HeldPlanner>();
  options.execution.on_warning = held->calls.warning_listener();
  options.on_progress = held->calls.progress_listener(std::move(show));
  held->calls.run([&] { held->agent.emplace(model, options); });
  held->calls.cancel = [planner = &*held->agent] { planner->cancel(); };
  held->calls.resume = [planner = &*held->agent] { planner->resume(); };
  return held.release();
}

/// The action is copied inside the call, since another may follow at once.
template <class Agent> nb::object act(Held<Agent>& self, int step, const Flat& input) {
  return to_array(self.call(
      [&](Agent& agent) {
        const std::span<const double> action = agent.act(step, span_of(input));
        return std::vector(action.begin(), action.end());
      },
      std::is_same_v<Agent, Planner>));
}

template <class Agent> nb::class_<Held<Agent>> bind_agent(nb::module_& module, const char* name) {
  using Self = Held<Agent>;
  return nb::class_<Self>(module, name)
      .def("act", &act<Agent>)
      .def("input", [](Self& self) { return self.call(std::mem_fn(&Agent::input)); })
      .def("model", [](Self& self) { return self.call(std::mem_fn(&Agent::model)); })
      .def("expected_plan", [](Self& self) { return self.call(std::mem_fn(&Agent::expected_plan)); })
      .def("update",
           [](Self& self, const Model& model) { self.calls.run([&] { self.agent->update(model); }); })
      .def("forecast", [](Self& self, int step, std::size_t index, const Flat& values) {
        self.calls.run([&] { self.agent->forecast(step, index, span_of(values)); });
      });
}

/// Lets Ctrl-C end an evaluation between its episodes.
struct InterruptMonitor final : EvaluationMonitor {
  bool proceed(int /*episodes*/, int /*wanted*/, double /*seconds*/) override { return !is_interrupted; }

  std::atomic<bool> is_interrupted = false;
};

template <class Agent, class Evaluate>
Evaluation evaluate(Held<Agent>& self, EvaluationOptions options, const Evaluate& work) {
  InterruptMonitor monitor;
  options.monitor = &monitor;
  const std::function<void()> cancel = [&] {
    monitor.is_interrupted = true;
    self.calls.cancel();
  };
  const InterruptScope interrupt(cancel);
  return self.call([&](Agent& agent) { return work(agent, options); }, true);
}

/// Appends `(index, error's kind, message)` to `failed` or `(index, evaluation, statistics, policy)` to
/// `solved` as each instance finishes. No Python code does that, since Ctrl-C could end it halfway.
void plan_many(const std::vector<Model>& models, PlanOptions plan, int episodes, int workers, nb::list solved,
               nb::list failed, const nb::callable& show) {
  Calls calls;
  plan.execution.on_warning = calls.warning_listener();
  InterruptMonitor monitor;
  ManyPlanner planner(
      {plan, {.episodes = episodes, .monitor = &monitor}, plan.mode == Mode::Offline, workers});
  calls.cancel = [&] {
    monitor.is_interrupted = true;
    planner.cancel();
  };
  const auto load = [&](std::size_t index) {
    Instance instance(models[index]);
    instance.on_warning = [name = models[index].instance_name(),
                           warn = calls.warning_listener()](const std::string& message) {
      constexpr std::string_view kPrefix = "warning: ";
      warn(name + ": " + message.substr(message.starts_with(kPrefix) ? kPrefix.size() : 0));
    };
    return instance;
  };
  const auto report = [&](InstanceResult result) {
    calls.call_back([&] {
      if (result.error) {
        failed.append(nb::make_tuple(result.index, static_cast<int>(result.error->kind()),
                                     to_text(result.error->what())));
      } else {
        const nb::object policy =
            result.policy ? nb::cast(hold(std::move(*result.policy)), nb::rv_policy::take_ownership)
                          : nb::none();
        solved.append(
            nb::make_tuple(result.index, std::move(result.evaluation), std::move(result.statistics), policy));
      }
      show();
    });
  };
  calls.run([&] { planner.solve(models.size(), load, report); }, true);
}

} // namespace

void bind_planner(nb::module_& module) {
  module.def("plan_many", &plan_many);
  bind_agent<Policy>(module, "Policy")
      .def_static("load",
                  [](const Model& model, const std::filesystem::path& file) {
                    Policy policy = Policy::load(model, file);
                    std::ranges::for_each(policy.warnings(), warn);
                    return hold(std::move(policy));
                  })
      .def("save", [](HeldPolicy& self,
                      const std::filesystem::path& file) { self.calls.run([&] { self.agent->save(file); }); })
      .def("kind", [](HeldPolicy& self) { return self.call(std::mem_fn(&Policy::kind)); })
      .def("horizon", [](HeldPolicy& self) { return self.call(std::mem_fn(&Policy::horizon)); })
      .def("give_to",
           [](HeldPolicy& self, PlanOptions& options) {
             options.start =
                 self.call([](const Policy& policy) { return std::make_shared<const Policy>(policy); });
           })
      .def("evaluate", [](HeldPolicy& self, const EvaluationOptions& wanted, std::uint64_t seed) {
        return evaluate(self, wanted, [&](Policy& policy, const EvaluationOptions& options) {
          return policy.evaluate(0, options, seed);
        });
      });
  bind_agent<Planner>(module, "Planner")
      .def_static("make", &make_planner, nb::arg(), nb::arg(), nb::arg().none())
      .def("improve",
           [](HeldPlanner& self, const Budget& budget) {
             return self.call([&](Planner& planner) { return planner.improve(budget); }, true);
           })
      .def("evaluate",
           [](HeldPlanner& self, const EvaluationOptions& wanted) {
             return evaluate(self, wanted, [](Planner& planner, const EvaluationOptions& options) {
               return planner.evaluate(options);
             });
           })
      .def("policy", [](HeldPlanner& self) { return hold(self.call(std::mem_fn(&Planner::policy))); })
      .def("statistics", [](HeldPlanner& self) { return self.call(std::mem_fn(&Planner::statistics)); })
      .def("cancel", [](HeldPlanner& self) { self.agent->cancel(); });
}

} // namespace gradplan::python
