#include "planner/search/pacer.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

Budget DeadlineMargin::aim(Budget budget) const {
  if (budget.seconds && std::isfinite(*budget.seconds)) {
    const double least =
        std::min(kDeadline.least_margin_share * *budget.seconds, kDeadline.ample_margin_seconds);
    *budget.seconds -= std::min(least + overrun_, kDeadline.most_margin_share * *budget.seconds);
  }
  return budget;
}

void DeadlineMargin::record(const Budget& aimed, double seconds) {
  if (aimed.seconds) {
    overrun_ =
        std::max(kDeadline.overrun_memory * overrun_, std::min(seconds - *aimed.seconds, *aimed.seconds / 3));
  }
}

Pacer::Pacer(const Setup& setup, const PlannerContext& context, const Budget& budget, const Costs& costs,
             int horizon, bool warm)
    : setup_(setup), pacing_(setup.pacing()), context_(context), budget_(budget), costs_(costs),
      horizon_(horizon), members_(setup.members), patience_(warm ? pacing_.warm_patience : pacing_.patience),
      start_(now()), stage_start_(start_) {
  const double cap = setup.is_online() ? kOnlineCapSeconds : kOfflineCapSeconds;
  stage_length_ = budget.seconds.value_or(budget.epochs ? kInfinity : cap);
  end_ = start_ + stage_length_;
  if (!budget.epochs && !budget.seconds) {
    stage_length_ /= std::max((1 << pacing_.stages) - 1, 1);
    budget_.epochs = setup.is_hindsight() ? std::optional(kHindsight.epochs) : std::nullopt;
  }
  stage_end_ = start_ + stage_length_;
}

double Pacer::share_spent(double from, double to) const {
  const auto share = [](double part, double whole) { return part < whole ? part / whole : 1; };
  return std::max(share(now() - from, to - from),
                  budget_.epochs ? share(static_cast<double>(epochs_), static_cast<double>(*budget_.epochs))
                                 : 0);
}

bool Pacer::defers_move() const {
  if (is_solved() || (has_converged_ && (!is_limited() || spent() > kFill.latest_move))) {
    return true;
  }
  return is_solving_ && !is_limited() && spent() < kSolvers.first_share;
}

bool Pacer::fits_no_round() const {
  const double least_round =
      horizon_ * (costs_.epoch * members_ +
                  costs_.evaluation * shape_round(setup_, budget_, 1).evaluated_rollouts(members_));
  const double grace = epochs_ == 0 && stage_end_ > start_
                           ? std::max(kDeadline.grace_share * (stage_end_ - start_), kDeadline.grace_seconds)
                           : 0;
  return now() + least_round >= stage_end_ + grace;
}

bool Pacer::is_over() const {
  if (is_cancelled() || is_solved() || setup_.actions == 0 || fits_no_round()) {
    return true;
  }
  if (is_limited()) {
    return budget_.epochs && epochs_ >= *budget_.epochs;
  }
  const bool has_stalled = idle_rounds_ >= patience_ &&
                           epochs_ >= epochs_at_progress_ + (epochs_at_progress_ - epochs_at_restart_) / 2;
  return has_stalled || (has_converged_ && epochs_ > 0);
}

Status Pacer::status() const {
  if (is_cancelled()) {
    return context_.cancelled ? Status::Interrupted : Status::Budget;
  }
  if (has_converged_ || setup_.actions == 0) {
    return Status::Converged;
  }
  return solved_as_.value_or(!has_stalled_stage_ && (is_limited() || fits_no_round()) ? Status::Budget
                                                                                      : Status::Stalled);
}

void Pacer::restart_rounds() {
  epochs_at_restart_ = epochs_at_progress_ = epochs_;
  idle_rounds_ = 0;
}

bool Pacer::has_spare_time() const {
  return !is_cancelled() && now() + 2 * seconds_to_end(0) < stage_end_;
}

double Pacer::annealing() const {
  return pacing_.annealing(is_limited() ? stage_spent() : 1.0 * idle_rounds_ / patience_, round().selects);
}

RoundShape Pacer::shape_after(double epochs) const {
  return shape_round(setup_, budget_,
                     std::min(static_cast<double>(round_epochs_) + epochs, static_cast<double>(planned_)));
}

double Pacer::seconds_to_end(double epochs) const {
  // Until it is measured, evaluating a rollout is taken to cost a third of training on one.
  const double evaluation = costs_.evaluation > 0 ? costs_.evaluation : costs_.epoch / setup_.samples / 3;
  return horizon_ *
         (epochs * costs_.epoch * members_ + shape_after(epochs).evaluated_rollouts(members_) * evaluation);
}

bool Pacer::is_near_end() const {
  return now() + kDeadline.last_round_length * seconds_to_end(static_cast<double>(planned_)) > stage_end_;
}

void Pacer::begin_round() {
  round_end_ = now();
  if (budget_.epochs) {
    planned_ = std::min(fixed_round_epochs(pacing_, *budget_.epochs), *budget_.epochs - epochs_);
  } else {
    // Rounds lengthen, since late gains are slow to show.
    planned_ = static_cast<std::int64_t>(
        std::clamp(static_cast<double>(epochs_ - epochs_at_restart_) * pacing_.round_growth,
                   pacing_.least_round_epochs, pacing_.most_round_epochs));
    round_end_ += std::isfinite(stage_end_) ? pacing_.least_time_share * (stage_end_ - stage_start_) : 0;
  }
  ++idle_rounds_;
  round_epochs_ = 0;
  is_last_round_ = !budget_.epochs && is_near_end();
}

int Pacer::next_launch() {
  if (is_cancelled()) {
    return 0;
  }
  // One slow measurement must not make the rest of the budget a single round.
  is_last_round_ = is_last_round_ && is_near_end();
  double count = 1;
  if (const double epoch = costs_.epoch * members_ * horizon_; epoch > 0) {
    count = std::max(std::floor(kLaunchSeconds / epoch), 1.0);
    const double fitting = std::clamp((round_end_ - now()) / epoch, 0.0, count);
    planned_ =
        fitting < 1 ? planned_ : std::max(planned_, round_epochs_ + static_cast<std::int64_t>(fitting));
  }
  count = is_last_round_ ? count : std::clamp(static_cast<double>(planned_ - round_epochs_), 0.0, count);
  const double left = stage_end_ - now();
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

void Pacer::exclude(double seconds) {
  for (double* time : {&start_, &end_, &stage_start_, &stage_end_}) {
    *time += seconds;
  }
}

void Pacer::shorten(double seconds) {
  end_ -= seconds;
  stage_end_ = std::min(stage_end_, end_);
}

bool Pacer::next_stage(const Score& before, double gain) {
  // A slow problem's first stages end before they have shown anything.
  const bool was_tried =
      stage_ > 0 && epochs_ > std::int64_t{pacing_.fixed_rounds} * pacing_.least_fixed_epochs;
  has_stalled_stage_ = !budget_.epochs && !budget_.seconds && was_tried && before.is_feasible() &&
                       gain <= pacing_.least_stage_gain * std::abs(before.value);
  if (budget_.epochs || budget_.seconds || is_cancelled() || has_stalled_stage_ ||
      ++stage_ >= pacing_.stages) {
    return false;
  }
  stage_length_ *= 2;
  stage_start_ = now();
  stage_end_ = std::min(stage_start_ + stage_length_, end_);
  return true;
}

bool Pacer::restart_stage(double least_share) {
  const bool has_time = stage_end_ - now() > least_share * stage_length_;
  stage_start_ = has_time ? now() : stage_start_;
  return has_time;
}

} // namespace gradplan
