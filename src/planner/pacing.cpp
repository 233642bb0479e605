#include "planner/pacing.hpp"

#include "runtime/clock.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// So that deadlines and cancellation are noticed.
constexpr double kLaunchSeconds = 0.01;
/// Rounds for which the champion must stand still.
constexpr int kPatience = 40;
constexpr int kWarmPatience = 8;
/// Scenarios are not judged, so their convergence cannot be seen.
constexpr std::int64_t kHindsightEpochs = 500;
constexpr double kLeastRoundEpochs = 25;
constexpr double kMostRoundEpochs = 400;

} // namespace

RoundShape shape_round(const Task& task, const Setup& setup, const Budget& budget, double epochs,
                       double climbing) {
  constexpr int kTile = 16;
  constexpr double kMostJudged = 1 << 18;
  constexpr double kMostClimbed = 1 << 24;
  if (setup.options.mode == Mode::Hindsight) {
    return {};
  }
  const double rollouts = epochs * setup.plans * setup.samples;
  const double least = setup.options.objective.kind == Objective::Kind::Mean ? 4 : 32;
  const double most = setup.plans < kLeastRacers ? 64 : std::clamp(kMostJudged / setup.plans, least, 1024.0);
  const double plan_size = 1.0 * setup.look_ahead * static_cast<double>(task.slots().size() + 1);
  RoundShape shape{1,
                   1,
                   !budget.epochs && setup.plans >= kLeastRacers,
                   0,
                   static_cast<int>(std::clamp(kMostClimbed / plan_size, 1.0, 32.0)),
                   1};
  if (task.is_stochastic()) {
    // Judging a sample costs about a third of training on one.
    shape.judged_samples = static_cast<int>(std::clamp(rollouts / setup.plans / 2, least, most));
    shape.contest_samples = static_cast<int>(std::clamp(rollouts / 8 / kTile, least / 4, 256.0)) * kTile;
    shape.move_samples = kTile;
  }
  if (!budget.epochs) {
    shape.local_moves = climbing * std::min(rollouts / shape.climbers / shape.move_samples, epochs);
  }
  return shape;
}

std::int64_t fixed_round_epochs(std::int64_t epochs) {
  constexpr int kRounds = 8;
  return std::max<std::int64_t>((epochs - 1) / kRounds + 1, 16);
}

Pacer::Pacer(const Setup& setup, const Budget& budget, const Costs& costs, int horizon, bool warm)
    : budget_(budget), costs_(costs), horizon_(horizon), patience_(warm ? kWarmPatience : kPatience),
      start_(now()) {
  if (setup.options.mode == Mode::Hindsight && !budget.epochs && !budget.seconds) {
    budget_.epochs = kHindsightEpochs;
  }
  const double cap = setup.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  deadline_ = start_ + budget.seconds.value_or(budget.epochs ? kInfinity : cap);
}

double Pacer::seconds() const {
  return now() - start_;
}

bool Pacer::is_over() const {
  if (last_round_ || now() >= deadline_) {
    return true;
  }
  if (budget_.epochs || budget_.seconds) {
    return budget_.epochs && epochs_ >= *budget_.epochs;
  }
  return idle_rounds_ >= patience_ && epochs_ >= 3 * epochs_at_progress_ / 2;
}

bool Pacer::has_spare_time() const {
  return now() + 3 * costs_.judging < deadline_;
}

double Pacer::cooling() const {
  double spent = budget_.seconds ? seconds() / (deadline_ - start_) : 0;
  if (budget_.epochs) {
    spent = std::max(spent, static_cast<double>(epochs_) / static_cast<double>(*budget_.epochs));
  } else if (!budget_.seconds) {
    spent = 1.0 * idle_rounds_ / patience_;
  }
  return std::pow(0.01, std::min(spent * spent, 1.0));
}

double Pacer::training_seconds() const {
  const double unknown_judging = 0.4 * (deadline_ - start_);
  return std::isinf(deadline_) ? deadline_
                               : deadline_ - now() - (costs_.judging > 0 ? costs_.judging : unknown_judging);
}

std::int64_t Pacer::begin_round() {
  std::int64_t epochs = 0;
  if (budget_.epochs) {
    epochs = std::min(fixed_round_epochs(*budget_.epochs), *budget_.epochs - epochs_);
  } else {
    // Rounds lengthen, since late gains are slow to show.
    epochs = static_cast<std::int64_t>(
        std::clamp(static_cast<double>(epochs_) / 16, kLeastRoundEpochs, kMostRoundEpochs));
  }
  ++idle_rounds_;
  round_end_ = epochs_ + epochs;
  // What would be too little for another round goes to this one.
  const double round_seconds = static_cast<double>(epochs) * costs_.epoch_step * horizon_;
  if (!budget_.epochs && costs_.judging > 0 && training_seconds() < 1.2 * round_seconds + costs_.judging) {
    round_end_ = std::numeric_limits<std::int64_t>::max();
  }
  return epochs;
}

int Pacer::next_launch() {
  const double epoch_seconds = costs_.epoch_step * horizon_;
  const double left = training_seconds();
  if (epochs_ > 0 && left < epoch_seconds / 2) {
    last_round_ = costs_.judging > 0;
    return 0;
  }
  const double fitting =
      epoch_seconds > 0 ? std::max(std::min(kLaunchSeconds, left) / epoch_seconds, 1.0) : 1;
  const int count = static_cast<int>(std::min(fitting, static_cast<double>(round_end_ - epochs_)));
  epochs_ += count;
  return count;
}

void Pacer::note_progress() {
  epochs_at_progress_ = epochs_;
  idle_rounds_ = 0;
}

void Pacer::excuse(double seconds) {
  start_ += seconds;
  deadline_ += seconds;
}

} // namespace gradplan
