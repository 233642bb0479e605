#include "planner/execution/precision.hpp"

#include "compiler/ir/step_evaluator.hpp"
#include "compiler/programs/episode.hpp"
#include "core/random.hpp"
#include "kernel/arguments.hpp"
#include "runtime/backend.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// The additions that the trial may take.
constexpr double kMostWork = 3e5;
constexpr int kMostSteps = 32;
/// The share of the signal that rounding may take.
constexpr double kMostError = 0.05;
/// A smaller state that hardly moves is more likely just starting from rest.
constexpr double kLargeState = 100;

/// Sums of what happens, and of how far f32 is from it.
struct Tally {
  double signal = 0;
  double error = 0;

  void add(double exact, double rounded) {
    if (std::isfinite(exact) && std::isfinite(rounded)) {
      signal += std::abs(exact);
      error += std::abs(rounded - exact);
    }
  }
  /// A change below f64's own rounding is no signal.
  [[nodiscard]] bool is_lost(double magnitude) const {
    return signal > 1e-12 * magnitude && error > kMostError * signal;
  }
};

class Trial {
public:
  explicit Trial(const Task& task)
      : task_(task), evaluator_(task.exact_step()), parameters_(task.slots().size()),
        uniform_(task.exact_step().extent(Array::Uniform)), normal_(task.exact_step().extent(Array::Normal)) {
    std::size_t size = 0;
    for (const Carried& state : task.exact_step().states) {
      size += state.current->size;
    }
    state_.resize(size);
    evaluator_.start(encode_start(task.dynamics(), task.model().initial_state).data());
    evaluator_.save(state_.data());
    first_ = next_ = other_ = rounded_ = state_;
    movements_.resize(size);
    evaluator_.bind(Array::Parameter, parameters_.data());
    evaluator_.bind(Array::Uniform, uniform_.data());
    evaluator_.bind(Array::Normal, normal_.data());
  }

  /// Each step starts from the exact state, so that an unstable plant does not count as a loss.
  void step() {
    std::ranges::generate(uniform_, [&] { return random_.uniform(); });
    std::ranges::generate(normal_, [&] { return random_.normal(); });
    draw_parameters();
    const double other = reward(false, other_);
    const double other_rounded = reward(true, other_);
    draw_parameters();
    const double exact = reward(false, next_);
    rewards_.add(exact - other, reward(true, rounded_) - other_rounded);
    reward_magnitude_ += std::isfinite(exact) ? std::abs(exact) : 0;
    for (std::size_t i = 0; i < state_.size(); ++i) {
      movements_[i].add(next_[i] - state_[i], rounded_[i] - static_cast<float>(state_[i]));
    }
    state_ = next_;
  }

  /// No good plan goes where random ones take an unstable plant.
  [[nodiscard]] bool has_run_away() const {
    return !std::ranges::equal(
        state_, first_, [](double now, double first) { return std::abs(now) < 300 * (1 + std::abs(first)); });
  }

  [[nodiscard]] bool is_lost() const {
    for (std::size_t i = 0; i < state_.size(); ++i) {
      // Where a comparison rounds the other way the error is large too, but then so is the movement.
      const double magnitude = std::abs(state_[i]);
      if (magnitude > kLargeState && movements_[i].is_lost(magnitude) &&
          movements_[i].signal < 1e-3 * magnitude) {
        return true;
      }
    }
    return rewards_.is_lost(reward_magnitude_);
  }

private:
  void draw_parameters() {
    std::ranges::transform(task_.slots(), parameters_.begin(), [&](const PlanSlot& slot) {
      const auto [lower, upper] = slot.start_range();
      return random_.between(lower, upper);
    });
  }

  double reward(bool in_f32, std::vector<double>& next) {
    std::array<double, kernel::kResultCount> results{};
    evaluator_.restore(state_.data());
    in_f32 ? evaluator_.run_rounded() : evaluator_.run();
    evaluator_.write(Array::Result, results.data());
    evaluator_.commit();
    evaluator_.save(next.data());
    return results[kernel::Reward];
  }

  const Task& task_;
  StepEvaluator evaluator_;
  Random random_{0};
  std::vector<double> parameters_;
  std::vector<double> uniform_;
  std::vector<double> normal_;
  std::vector<double> state_;
  std::vector<double> first_;
  std::vector<double> next_;
  std::vector<double> other_;
  std::vector<double> rounded_;
  Tally rewards_;
  double reward_magnitude_ = 0;
  std::vector<Tally> movements_;
};

} // namespace

bool loses_signal_in_f32(const Task& task) {
  const double affordable = kMostWork / (work(task.exact_step()) + 1);
  // Even a large step gets one, unless that would be felt.
  const int steps =
      std::min(affordable < 0.1 ? 0 : static_cast<int>(std::clamp<double>(affordable, 1, kMostSteps)),
               task.model().horizon.value_or(kMostSteps));
  if (steps == 0) {
    return false;
  }
  Trial trial(task);
  for (int step = 0; step < steps && !trial.has_run_away(); ++step) {
    trial.step();
  }
  return trial.is_lost();
}

Precision choose_precision(const Task& task, const Execution& execution) {
  if (execution.precision == Precision::Auto) {
    return loses_signal_in_f32(task) ? Precision::F64 : Precision::F32;
  }
  if (execution.precision == Precision::F32 && execution.device != DeviceKind::Reference &&
      execution.on_warning && loses_signal_in_f32(task)) {
    warn(
        execution,
        "warning: this problem's changes are too small beside its values for f32; use f64 or auto precision");
  }
  return execution.precision;
}

} // namespace gradplan
