#include "planner/search/pacing.hpp"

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

RoundShape largest_round(const Task& task, const Setup& setup, const Budget& budget) {
  const double epochs =
      budget.epochs ? static_cast<double>(fixed_round_epochs(*budget.epochs)) : kMostRoundEpochs;
  return shape_round(task, setup, budget, epochs, 0);
}

std::int64_t fixed_round_epochs(std::int64_t epochs) {
  constexpr int kRounds = 8;
  return std::max<std::int64_t>((epochs - 1) / kRounds + 1, 16);
}

int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs) {
  constexpr double kLeastEpochs = 40;
  constexpr double kLeastSteps = 2;
  const double steps = budget.seconds.value_or(kInfinity) / kLeastEpochs / costs.epoch;
  const bool is_free = setup.is_online() && setup.options.look_ahead == 0 && !budget.epochs;
  return is_free && steps < setup.look_ahead ? static_cast<int>(std::max(steps, kLeastSteps))
                                             : setup.look_ahead;
}

Budget Punctuality::aim(Budget budget) const {
  constexpr double kLeastShare = 0.04;
  constexpr double kMostShare = 0.25;
  constexpr double kAmpleSeconds = 0.002;
  if (budget.seconds && std::isfinite(*budget.seconds)) {
    const double least = std::min(kLeastShare * *budget.seconds, kAmpleSeconds);
    *budget.seconds -= std::min(least + overrun_, kMostShare * *budget.seconds);
  }
  return budget;
}

void Punctuality::record(const Budget& aimed, double seconds) {
  // An overrun is remembered for a few hundred decisions, so that fewer than one in a hundred are late.
  constexpr double kMemory = 0.997;
  if (aimed.seconds) {
    overrun_ = std::max(kMemory * overrun_, std::min(seconds - *aimed.seconds, *aimed.seconds / 3));
  }
}

Pacer::Pacer(const Task& task, const Setup& setup, const Budget& budget, const Costs& costs, int horizon,
             bool warm)
    : task_(task), setup_(setup), budget_(budget), costs_(costs), horizon_(horizon),
      patience_(warm ? kWarmPatience : kPatience), start_(now()) {
  if (setup.options.mode == Mode::Hindsight && !budget.epochs && !budget.seconds) {
    budget_.epochs = kHindsightEpochs;
  }
  const double cap = setup.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  deadline_ = start_ + budget.seconds.value_or(budget.epochs ? kInfinity : cap);
}

double Pacer::seconds() const {
  return now() - start_;
}

double Pacer::spent() const {
  const auto share = [](double part, double whole) { return part < whole ? part / whole : 1; };
  return std::max(share(seconds(), deadline_ - start_),
                  budget_.epochs ? share(static_cast<double>(epochs_), static_cast<double>(*budget_.epochs))
                                 : 0);
}

bool Pacer::is_over() const {
  const double least_round =
      horizon_ * (costs_.epoch +
                  costs_.judging * shape_round(task_, setup_, budget_, 1, 0).judged_rollouts(setup_.plans));
  // The first round may use the tolerance: without it there would be no plan at all.
  const double grace = epochs_ == 0 && deadline_ > start_ ? std::max(0.1 * (deadline_ - start_), 0.002) : 0;
  if (now() + least_round >= deadline_ + grace) {
    return true;
  }
  if (budget_.epochs || budget_.seconds) {
    return budget_.epochs && epochs_ >= *budget_.epochs;
  }
  return idle_rounds_ >= patience_ && epochs_ >= 3 * epochs_at_progress_ / 2;
}

bool Pacer::has_spare_time() const {
  return now() + 2 * seconds_to_end(0) < deadline_;
}

double Pacer::cooling() const {
  const double share = budget_.epochs || budget_.seconds ? spent() : 1.0 * idle_rounds_ / patience_;
  return std::pow(0.01, std::min(share * share, 1.0));
}

RoundShape Pacer::shape_after(double epochs, double climbing) const {
  const double counted = std::min(static_cast<double>(round_epochs_) + epochs, static_cast<double>(planned_));
  return shape_round(task_, setup_, budget_, counted, climbing);
}

double Pacer::seconds_to_end(double epochs) const {
  // Until it is measured, judging a rollout is taken to cost what training on one does.
  const double judging = costs_.judging > 0 ? costs_.judging : costs_.epoch / setup_.plans / setup_.samples;
  return horizon_ * (epochs * costs_.epoch + shape_after(epochs, 0).judged_rollouts(setup_.plans) * judging);
}

void Pacer::begin_round() {
  if (budget_.epochs) {
    planned_ = std::min(fixed_round_epochs(*budget_.epochs), *budget_.epochs - epochs_);
  } else {
    // Rounds lengthen, since late gains are slow to show.
    planned_ = static_cast<std::int64_t>(
        std::clamp(static_cast<double>(epochs_) / 16, kLeastRoundEpochs, kMostRoundEpochs));
  }
  ++idle_rounds_;
  round_epochs_ = 0;
  // What would be too little for another round goes to this one.
  stretched_ = !budget_.epochs && now() + 1.5 * seconds_to_end(static_cast<double>(planned_)) > deadline_;
}

int Pacer::next_launch() {
  double count = costs_.epoch > 0 ? std::max(std::floor(kLaunchSeconds / costs_.epoch / horizon_), 1.0) : 1;
  count = stretched_ ? count : std::min(count, static_cast<double>(planned_ - round_epochs_));
  const double left = deadline_ - now();
  while (count > (round_epochs_ == 0 ? 1 : 0) && seconds_to_end(count) > left) {
    count = std::floor(count * 0.8);
  }
  epochs_ += static_cast<int>(count);
  round_epochs_ += static_cast<int>(count);
  return static_cast<int>(count);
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
