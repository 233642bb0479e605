#include "planner/search/look_ahead.hpp"

#include "planner/search/plan_steps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {
namespace {

constexpr int kShortSteps = 10;
constexpr int kSamples = 128;
/// Of the whole plan's gain a step, what its first steps must earn to count as paying off early.
constexpr double kLeastEarlyShare = 0.2;
/// Decisions with nothing to gain in sight, after which the whole horizon is tried again.
constexpr int kMostIdleDecisions = 4;

bool is_left_to_the_planner(const Task& task, const Setup& setup) {
  const PlanOptions& options = setup.options;
  return options.mode == Mode::Online && options.look_ahead == 0 && !options.budget.epochs &&
         setup.look_ahead > kShortSteps && task.is_stochastic() && !task.slots().empty() &&
         std::ranges::all_of(task.slots(), &PlanSlot::is_preference);
}

} // namespace

LookAhead::LookAhead(const Task& task, const Setup& setup, Judge& judge)
    : judge_(judge), width_(static_cast<int>(task.slots().size())),
      is_free_(is_left_to_the_planner(task, setup)) {
  if (is_free_) {
    pair_ = TiledArray(judge.rollouts().backend(), 2,
                       kernel::kPlanHeader + std::int64_t{width_} * setup.look_ahead);
    std::vector<double> no_op(pair_.slots() - kernel::kPlanHeader);
    fill_no_op(task, no_op);
    pair_.write(1, kernel::kPlanHeader, no_op);
    judge.reserve(2, kSamples);
  }
}

void LookAhead::reset() {
  is_short_ = false;
  idle_decisions_ = 0;
}

void LookAhead::take_over(const LookAhead& other) {
  is_short_ = other.is_short_;
  idle_decisions_ = other.idle_decisions_;
}

LookAhead::Gain LookAhead::measure(Outlook& outlook, int horizon) {
  const int whole = std::exchange(outlook.horizon, horizon);
  const std::span<const Score> scores = judge_.score(outlook, pair_, 2, width_, kSamples);
  outlook.horizon = whole;
  const double value = scores[0].value - scores[1].value;
  return {value, scores[0].spread, value > 2 * scores[0].spread / std::sqrt(kSamples)};
}

int LookAhead::choose(Outlook& outlook, std::span<const double> champion) {
  if (!is_free_ || outlook.horizon <= kShortSteps) {
    return outlook.horizon;
  }
  pair_.write(0, kernel::kPlanHeader, champion);
  const Gain early = measure(outlook, kShortSteps);
  if (is_short_) {
    idle_decisions_ = early.value > 0 ? 0 : idle_decisions_ + 1;
    is_short_ = idle_decisions_ < kMostIdleDecisions;
  } else {
    const Gain whole = measure(outlook, outlook.horizon);
    const double share = 1.0 * kShortSteps / outlook.horizon;
    const bool pays_early = early.is_clear && early.value >= kLeastEarlyShare * share * whole.value;
    // Luck that is soon forgotten adds up like the root of the time; luck that lasts, like the time.
    const double growth = whole.spread * std::sqrt(share);
    const bool forgets = growth > 0.7 * early.spread && growth < 1.5 * early.spread;
    is_short_ = pays_early || forgets;
    idle_decisions_ = 0;
  }
  return is_short_ ? kShortSteps : outlook.horizon;
}

} // namespace gradplan
