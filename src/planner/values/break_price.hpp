#pragma once

#include "planner/values/constants.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

/// What a window's steps have earned and broken.
struct WindowTotals {
  int steps = 0;
  double rewards = 0;
  double absolute_rewards = 0;
  /// The steps that took the best action, and those of them that broke an invariant.
  int greedy_steps = 0;
  int breaks = 0;
};

/// What a step that breaks an invariant costs while values are learned. It is a Lagrange multiplier, which
/// rises while breaks are more frequent than the confidence allows.
class BreakPrice {
public:
  explicit BreakPrice(double confidence)
      : allowed_(std::max(kBreaks.aimed_share * (1 - confidence), kBreaks.least_allowed)) {}

  [[nodiscard]] double value() const { return price_; }
  void set(double price) { price_ = price; }

  void update(const WindowTotals& totals) {
    const double reward = totals.absolute_rewards / std::max(totals.steps, 1);
    largest_reward_ = std::max(largest_reward_, reward);
    if (price_ == 0) {
      price_ = totals.breaks > 0 ? kBreaks.first * (reward > 0 ? reward : 1) : 0;
      return;
    }
    const double expected = allowed_ * std::max(totals.greedy_steps, 1);
    // Early policies break far too often, and must not drive the price up before they have learned from it.
    const double excess =
        std::min(1.0 * totals.breaks, std::max(kBreaks.most_excess * expected, 1.0)) / expected - 1;
    const double most = std::max(kBreaks.most_loss / allowed_ * largest_reward_, price_);
    price_ = std::min(price_ * std::exp(kBreaks.rate * excess), most);
  }

private:
  double allowed_;
  double price_ = 0;
  double largest_reward_ = 0;
};

} // namespace gradplan
