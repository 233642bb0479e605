#include "solver/linear_builder.hpp"

#include <algorithm>

namespace gradplan {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();
constexpr double kRounding = 1e-9;

} // namespace

double Linear::at(std::span<const double> values) const {
  double sum = constant;
  for (const auto& [variable, factor] : terms) {
    sum += factor * values[variable];
  }
  return sum;
}

Linear operator*(double factor, Linear x) {
  if (factor == 0) {
    return {};
  }
  x.constant *= factor;
  for (auto& term : x.terms) {
    term.second *= factor;
  }
  std::tie(x.lower, x.upper) = std::minmax({factor * x.lower, factor * x.upper});
  return x;
}

Linear operator+(const Linear& a, const Linear& b) {
  const auto low = [](const Linear& x) { return x.is_constant() ? x.constant : x.lower; };
  const auto high = [](const Linear& x) { return x.is_constant() ? x.constant : x.upper; };
  Linear sum{a.constant + b.constant, {}, low(a) + low(b), high(a) + high(b)};
  sum.terms.reserve(a.terms.size() + b.terms.size());
  auto other = b.terms.begin();
  for (auto [variable, factor] : a.terms) {
    for (; other != b.terms.end() && other->first < variable; ++other) {
      sum.terms.push_back(*other);
    }
    factor += other != b.terms.end() && other->first == variable ? other++->second : 0;
    if (factor != 0) {
      sum.terms.emplace_back(variable, factor);
    }
  }
  sum.terms.insert(sum.terms.end(), other, b.terms.end());
  return sum;
}

Linear LinearBuilder::variable(double lower, double upper, bool is_integer) {
  if (lower == upper) {
    return {lower};
  }
  const int index = static_cast<int>(program.cost.size());
  program.lower.push_back(lower);
  program.upper.push_back(upper);
  program.cost.push_back(0);
  if (is_integer) {
    program.integers.push_back(index);
  }
  return {0, {{index, 1}}};
}

Linear LinearBuilder::named(const Linear& x) {
  if (x.terms.size() <= 1) {
    return x;
  }
  const auto [lower, upper] = range(x);
  const Linear name = variable(lower, upper);
  require(x - name, 0, 0);
  return name;
}

std::pair<double, double> LinearBuilder::range(const Linear& x) const {
  double lower = x.constant;
  double upper = x.constant;
  for (const auto& [variable, factor] : x.terms) {
    lower += factor * (factor > 0 ? program.lower : program.upper)[variable];
    upper += factor * (factor > 0 ? program.upper : program.lower)[variable];
  }
  return x.is_constant() ? std::pair(lower, upper)
                         : std::pair(std::max(lower, x.lower), std::min(upper, x.upper));
}

std::pair<double, double> LinearBuilder::finite_range(const Linear& x) {
  auto [lower, upper] = range(x);
  const double limit = assumed_limit + 2 * std::abs(x.constant);
  is_restricted = is_restricted || !std::isfinite(upper - lower);
  lower = std::isfinite(lower) ? lower : std::min(upper, 0.0) - limit;
  return {lower, std::isfinite(upper) ? upper : std::max(lower, 0.0) + limit};
}

void LinearBuilder::add_cost(const Linear& x) {
  program.offset += x.constant;
  for (const auto& [variable, factor] : x.terms) {
    program.cost[variable] += factor;
  }
}

/// A flag's factor need be no larger than what lets the rest of the row take any value. A larger one weakens
/// the relaxation, and lets a flag that is 0 within the solver's tolerance act as if it were set.
Linear LinearBuilder::with_tight_flags(Linear x, double lower) const {
  const double least = range({x.constant, x.terms}).first;
  for (auto& [variable, factor] : x.terms) {
    const double excess = least + std::abs(factor) - lower;
    if (least < lower && excess > 0 && program.lower[variable] == 0 && program.upper[variable] == 1 &&
        std::ranges::binary_search(program.integers, variable)) {
      x.constant -= factor < 0 ? excess : 0;
      factor += factor < 0 ? excess : -excess;
    }
  }
  return x;
}

void LinearBuilder::require(const Linear& given, double lower, double upper) {
  const Linear x = upper == kNoLimit && given.terms.size() > 1 ? with_tight_flags(given, lower) : given;
  lower -= x.constant;
  upper -= x.constant;
  if (x.is_constant()) {
    is_infeasible = is_infeasible || !(lower <= kRounding && upper >= -kRounding);
  } else if (x.terms.size() == 1) {
    // As a bound, it also narrows the ranges of what follows.
    const auto [variable, factor] = x.terms[0];
    const auto [least, most] = std::minmax({lower / factor, upper / factor});
    double& own_lower = program.lower[variable];
    double& own_upper = program.upper[variable];
    const double rounding = kRounding * (1 + std::min(std::abs(least), std::abs(most)));
    is_infeasible = is_infeasible || least > own_upper + rounding || most < own_lower - rounding;
    own_lower = std::min(std::max(own_lower, least), own_upper);
    own_upper = std::max(std::min(own_upper, most), own_lower);
  } else {
    for (const auto& [variable, factor] : x.terms) {
      program.columns.push_back(variable);
      program.entries.push_back(factor);
    }
    program.starts.push_back(static_cast<int>(program.columns.size()));
    program.row_lower.push_back(lower);
    program.row_upper.push_back(upper);
  }
}

void LinearBuilder::require_if(const Linear& flag, const Linear& x, double lower) {
  if (flag.is_constant()) {
    if (flag.constant != 0) {
      require(x, lower);
    }
  } else if (range(x).first < lower) {
    const double least = finite_range(x).first;
    require(x - (lower - least) * flag, least);
  }
}

Linear LinearBuilder::indicator(const Linear& x, double below, double above) {
  const Linear flag = variable(0, 1, true);
  require_if(flag, x, above);
  require_if(Linear{1} - flag, -1 * x, -below);
  return flag;
}

Linear LinearBuilder::product(const Linear& flag, const Linear& x) {
  if (flag.is_constant() || x.is_constant()) {
    return flag.is_constant() ? flag.constant * x : x.constant * flag;
  }
  const auto [lower, upper] = finite_range(x);
  const Linear result = variable(std::min(lower, 0.0), std::max(upper, 0.0));
  require(result - lower * flag, 0);
  require(result - upper * flag, -kNoLimit, 0);
  require(x - result + lower * flag, lower);
  require(x - result + upper * flag, -kNoLimit, upper);
  return result;
}

Linear LinearBuilder::square(const Linear& x, std::span<const double> points) {
  const auto [lower, upper] = range(x);
  const Linear argument = named(x);
  const Linear result = variable(0, std::max(lower * lower, upper * upper));
  for (const double point : points) {
    require(result - 2 * point * argument, -point * point);
  }
  is_approximate = is_restricted = true;
  return result;
}

Linear LinearBuilder::positive_part(const Linear& x, bool is_exact) {
  const auto [lower, upper] = range(x);
  if (lower >= 0 || upper <= 0) {
    return lower >= 0 ? x : Linear();
  }
  const Linear result = variable(0, upper);
  require(result - x, 0);
  if (is_exact) {
    const auto [least, most] = finite_range(x);
    const Linear is_positive = variable(0, 1, true);
    require(most * is_positive - result, 0);
    require(x - result + least * is_positive, least);
  }
  return result;
}

} // namespace gradplan
