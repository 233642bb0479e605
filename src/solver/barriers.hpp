#pragma once

#include "compiler/ground/columns.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {

/// Sums logarithms by multiplying, which is several times as fast.
class LogSum {
public:
  void add(double x) {
    product_ *= x;
    if (!(product_ > 1e-100 && product_ < 1e100)) {
      sum_ += std::log(product_);
      product_ = 1;
    }
  }
  [[nodiscard]] double total() const { return sum_ + std::log(product_); }

private:
  double product_ = 1;
  double sum_ = 0;
};

/// What the inequalities say of a Newton step.
struct StepLimits {
  /// The largest shares of their values that slacks and multipliers would lose in a whole step.
  double primal = 0;
  double dual = 0;
  /// Their part of the barrier function's slope along the step.
  double slope = 0;
  /// What it is worth, in the cost's units, that they are not yet on the central path.
  double error = 0;

  void add(double slack, double slack_change, double multiplier, double multiplier_change, double barrier) {
    const double share = slack_change / slack;
    primal = std::max(primal, -share);
    dual = std::max(dual, -multiplier_change / multiplier);
    slope -= barrier * share;
    error += std::abs(slack * multiplier - barrier);
  }
};

/// The change of a multiplier that makes its product with a slack the barrier's weight, to first order.
inline double multiplier_change(double slack, double slack_change, double multiplier, double barrier) {
  return (barrier - multiplier * slack_change) / slack - multiplier;
}

/// A row at one step, as `value + shortfall - surplus = 0` with a price on the shortfall, and for an equality
/// on the surplus. So every point is feasible, and a problem that is not gets the plan that misses by the
/// least.
struct ElasticRow {
  /// Zero where the row does not apply.
  double price = 0;
  double surplus_price = 0;
  /// Taken from the row's function to give its value.
  double shift = 0;
  double shortfall = 0;
  double surplus = 0;
  double multiplier = 0;
  /// `price - multiplier` and `surplus_price + multiplier`, kept apart so that neither loses its digits.
  double shortfall_dual = 0;
  double surplus_dual = 0;
  /// Along the Newton step.
  double shortfall_change = 0;
  double surplus_change = 0;
  double change = 0;

  /// Takes the best slacks and multipliers for this value of the function.
  void centre(double function, double barrier) {
    const double least = barrier / (price + surplus_price);
    const double half = std::abs(function - shift) / 2;
    const double above = half + std::hypot(least, half);
    const double large = least + above;
    const double small = least * large / above;
    shortfall = function < shift ? large : small;
    surplus = function < shift ? small : large;
    shortfall_dual = barrier / shortfall;
    surplus_dual = barrier / surplus;
    multiplier = surplus_dual - surplus_price;
  }
  /// How far the value gives way for each unit of the multiplier.
  [[nodiscard]] double compliance() const { return shortfall / shortfall_dual + surplus / surplus_dual; }
  /// How far the value is from what the multiplier implies.
  [[nodiscard]] double gap(double function, double barrier) const {
    return function - shift + barrier / shortfall_dual - barrier / surplus_dual;
  }
  /// The shortfall and the surplus after this share of the step, where the function has this value. An
  /// inequality's surplus takes up what the function has gained beyond its linear model, which costs nothing.
  [[nodiscard]] std::pair<double, double> slacks_after(double share, double function) const {
    if (share == 0) {
      return {shortfall, surplus};
    }
    const double below = shortfall + share * shortfall_change;
    const double above = surplus + share * surplus_change;
    return {below, surplus_price == 0 ? std::max(above, function - shift + below) : above};
  }
};

} // namespace gradplan
