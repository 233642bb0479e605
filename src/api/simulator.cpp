#include "compiler/model/non_fluents.hpp"
#include "compiler/programs/episode.hpp"
#include "core/float_mode.hpp"
#include "planner/execution/baselines.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/execution/precision.hpp"
#include "planner/execution/transitions.hpp"
#include "runtime/reference/sampling.hpp"

#include <gradplan/error.hpp>
#include <gradplan/simulator.hpp>

#include <algorithm>
#include <cmath>

namespace gradplan {

struct Simulator::Impl {
  Impl(const Model& problem, const Execution& given)
      : model(checked_model(with_own_series(problem))), execution(given) {
    // A trial would slow every start, so it is made only where a value is large enough to hide a step.
    const auto is_large = [](double value) { return std::abs(value) > 1e4; };
    if (execution.precision == Precision::Auto && std::ranges::any_of(model->initial_state, is_large)) {
      execution.precision = choose_precision(Task(model, false), execution);
    }
    if (execution.device != DeviceKind::Auto) {
      backend = Backend::open(execution.device, execution);
    }
  }

  const Dynamics& lowered() {
    if (!dynamics) {
      dynamics = lower_model(*model, graph);
    }
    return *dynamics;
  }

  /// Runs `job` on the device that was named, or else on the first of the likely best that works.
  template <class Job> auto on_device(double steps, const Job& job) {
    for (const DeviceKind kind :
         backend ? std::vector<DeviceKind>() : simulation_devices(lowered(), steps, execution)) {
      try {
        backend = Backend::open(kind, execution);
        return job();
      } catch (const Error& error) {
        transitions.reset();
        backend.reset();
        if (error.kind() != Error::Kind::Resource || kind == DeviceKind::Reference) {
          throw;
        }
        warn(execution, std::string("note: going on without the ") +
                            (kind == DeviceKind::Gpu ? "GPU: " : "compiler: ") + error.what());
      }
    }
    return job();
  }

  std::shared_ptr<const CheckedModel> model;
  Execution execution;
  Graph graph;
  std::optional<Dynamics> dynamics;
  std::optional<Backend> backend;
  std::optional<Interpreter> interpreter;
  std::optional<Transitions> transitions;
  unsigned calls = 0;
};

Simulator::Simulator(const Model& model, const Execution& execution) {
  const DefaultFloatMode mode;
  impl_ = std::make_unique<Impl>(model, execution);
}

Simulator::Simulator(Simulator&& other) noexcept = default;
Simulator& Simulator::operator=(Simulator&& other) noexcept = default;
Simulator::~Simulator() = default;

TransitionSample Simulator::step(std::span<const double> state, std::span<const double> action, int samples) {
  return step_at(0, state, action, samples);
}

TransitionSample Simulator::step_at(int step, std::span<const double> state, std::span<const double> action,
                                    int samples) {
  const DefaultFloatMode mode;
  Impl& self = *impl_;
  if (samples < 1) {
    throw Error(Error::Kind::Usage, "a step needs at least one sample");
  }
  if (step < 0 || step == std::numeric_limits<int>::max()) {
    throw Error(Error::Kind::Usage, "there is no step " + std::to_string(step));
  }
  if (self.model->series) {
    self.model->series->set_origin(step);
  }
  check_values(*self.model, {*self.model, Role::State}, state, "state");
  check_values(*self.model, {*self.model, Role::Action}, action, "action");
  const unsigned seed = stream_seed(self.execution.seed, Stream::Scoring);
  const unsigned call = self.calls++;
  return self.on_device(samples, [&] {
    if (self.backend->kind == DeviceKind::Reference) {
      if (!self.interpreter) {
        self.interpreter.emplace(*self.model);
      }
      return sample_transition(*self.interpreter, state, action, samples, std::uint64_t{seed} << 32U | call,
                               step);
    }
    if (!self.transitions) {
      self.transitions.emplace(*self.model, self.lowered(), *self.backend, samples);
    }
    return self.transitions->sample(state, action, samples, seed, call, step);
  });
}

Evaluation Simulator::evaluate(Baseline policy, int horizon, const EvaluationOptions& options) {
  const DefaultFloatMode mode;
  Impl& self = *impl_;
  const Dynamics& dynamics = self.lowered();
  const int steps = resolve_horizon(*self.model, horizon);
  if (self.model->series) {
    self.model->series->set_origin(0);
  }
  for (const std::string& warning : describe_early_ends(*self.model, steps)) {
    warn(self.execution, warning);
  }
  const bool noisy = policy == Baseline::Random || draws_noise(dynamics);
  const EpisodeOptions episodes{steps, resolve_episodes(dynamics, noisy, steps, options.episodes), options,
                                stream_seed(self.execution.seed, Stream::Scoring), true};
  return self.on_device(1.0 * steps * episodes.episodes, [&] {
    return evaluate_baseline(*self.model, dynamics, *self.backend, policy, episodes);
  });
}

DeviceKind Simulator::device() const {
  return impl_->backend ? impl_->backend->kind : impl_->execution.device;
}

} // namespace gradplan
