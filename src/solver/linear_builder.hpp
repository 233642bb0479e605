#pragma once

#include "solver/linear_program.hpp"

#include <cmath>
#include <span>
#include <utility>

namespace gradplan {

/// A constant plus multiples of a linear program's variables.
struct Linear {
  double constant = 0;
  /// By ascending variable.
  std::vector<std::pair<int, double>> terms = {};
  /// Limits that hold besides those of the variables.
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_constant() const { return terms.empty(); }
  [[nodiscard]] double at(std::span<const double> values) const;
};

Linear operator*(double factor, Linear x);
Linear operator+(const Linear& a, const Linear& b);
inline Linear operator-(const Linear& a, const Linear& b) {
  return a + -1 * b;
}

/// Writes logic and piecewise-linear functions as rows of a mixed-integer program. A flag is a `Linear` that
/// is 0 or 1 in every solution.
class LinearBuilder {
public:
  Linear variable(double lower, double upper, bool is_integer = false);
  /// A variable that equals `x`, unless that is as short.
  Linear named(const Linear& x);
  [[nodiscard]] std::pair<double, double> range(const Linear& x) const;
  void add_cost(const Linear& x);

  /// `lower <= given <= upper`.
  void require(const Linear& given, double lower, double upper = std::numeric_limits<double>::infinity());
  /// `x >= lower` where the flag is set.
  void require_if(const Linear& flag, const Linear& x, double lower);
  /// A flag that is set where `x >= above`, and otherwise `x <= below`.
  Linear indicator(const Linear& x, double below, double above);
  /// Of a flag and anything.
  Linear product(const Linear& flag, const Linear& x);
  /// `max(x, 0)`, or unless it `is_exact` anything from there up, which needs no integer.
  Linear positive_part(const Linear& x, bool is_exact);
  /// At least the tangents of `x` squared at these points.
  Linear square(const Linear& x, std::span<const double> points);

  LinearProgram program;
  /// Stands in for a missing limit where one is needed.
  double assumed_limit = 1e4;
  /// Whether a solution's cost is only an estimate.
  bool is_approximate = false;
  /// Whether a constant has broken a row.
  bool is_infeasible = false;
  /// Whether a value with no limits was given some, which may cut off the optimum.
  bool is_restricted = false;

private:
  [[nodiscard]] Linear with_tight_flags(Linear x, double lower) const;
  std::pair<double, double> finite_range(const Linear& x);
};

} // namespace gradplan
