#include "runtime/reference/distributions.hpp"

#include "compiler/model/builtins.hpp"
#include "core/map_to_vector.hpp"
#include "runtime/reference/fault.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gradplan::reference {
namespace {

/// How far rounding may take a probability outside [0, 1].
constexpr double rounding = 1e-9;
/// How far probabilities may sum from 1. Files write thirds as 0.333333, and pyRDDLGym allows this much.
constexpr double sum_tolerance = 1.001e-5;

/// Passes on the parameters of one distribution if they are in range. NaN never is.
class Ranges {
public:
  explicit Ranges(ExprKind kind) : kind_(kind) {}

  double require(bool holds, const char* name, const char* range, double value) const {
    if (!holds) {
      throw Fault(std::string("the ") + name + " of " + std::string(builtin_name(kind_)) + " must be " +
                  range + ", found " + format_number(value));
    }
    return value;
  }

  double positive(const char* name, double value) const {
    return require(value > 0 && std::isfinite(value), name, "positive and finite", value);
  }

  double non_negative(const char* name, double value) const {
    return require(value >= 0 && std::isfinite(value), name, "finite and not negative", value);
  }

  [[nodiscard]] double probability(double value) const {
    require(value >= -rounding && value <= 1 + rounding, "probability", "from 0 to 1", value);
    return std::clamp(value, 0.0, 1.0);
  }

  /// With no chance of success, the wait for one would never end.
  [[nodiscard]] double success_probability(double value) const {
    return probability(require(value > 0, "probability", "above 0", value));
  }

  [[nodiscard]] double trials(double value) const {
    return require(value == std::floor(non_negative("count", value)), "count", "a whole number", value);
  }

  /// The sum of probabilities that must come to 1.
  [[nodiscard]] double total(std::span<const double> probabilities) const {
    double sum = 0;
    for (const double value : probabilities) {
      sum += require(value >= -rounding, "probability", "from 0 to 1", value);
    }
    return require(std::abs(sum - 1) <= sum_tolerance, "sum of the probabilities", "1", sum);
  }

private:
  ExprKind kind_;
};

double draw_count(ExprKind kind, double a, double b, Random& random) {
  const Ranges check(kind);
  switch (kind) {
  case ExprKind::Poisson: return random.poisson(check.non_negative("rate", a));
  case ExprKind::Binomial: return random.binomial(check.trials(a), check.probability(b));
  case ExprKind::Geometric:
    return std::floor(random.exponential() / -std::log1p(-check.success_probability(a))) + 1;
  default: break;
  }
  // The negative binomial is a Poisson whose rate is a gamma variate.
  const double success = check.success_probability(b);
  return random.poisson(random.gamma(check.positive("number of successes", a)) * (1 - success) / success);
}

/// With location 0 and scale 1.
double draw_standard(ExprKind kind, Random& random) {
  if (kind == ExprKind::Gumbel) {
    return -std::log(random.exponential());
  }
  const double u = random.uniform();
  if (kind == ExprKind::Laplace) {
    return u < 0.5 ? std::log(2 * u) : -std::log(2 * (1 - u));
  }
  return std::tan(std::numbers::pi * (u - 0.5));
}

double draw_shaped(ExprKind kind, double shape, double scale, Random& random) {
  switch (kind) {
  case ExprKind::Gamma: return scale * random.gamma(shape);
  case ExprKind::Weibull: return scale * std::pow(random.exponential(), 1 / shape);
  case ExprKind::Pareto: return scale * std::expm1(random.exponential() / shape);
  default: return std::log1p(random.exponential() / shape) / scale; // Gompertz
  }
}

} // namespace

double draw_scalar(ExprKind kind, double a, double b, Random& random) {
  const Ranges check(kind);
  switch (kind) {
  case ExprKind::Bernoulli: return random.uniform() < check.probability(a) ? 1 : 0;
  case ExprKind::Normal: return a + (std::sqrt(check.non_negative("variance", b)) * random.normal());
  case ExprKind::Uniform:
    return a + (check.non_negative("upper bound minus the lower", b - a) * random.uniform());
  case ExprKind::Exponential: return check.positive("mean", a) * random.exponential();
  case ExprKind::Student: return random.student(check.positive("degrees of freedom", a));
  case ExprKind::ChiSquare: return 2 * random.gamma(check.positive("degrees of freedom", a) / 2);
  case ExprKind::Beta:
    return random.beta(check.positive("first shape", a), check.positive("second shape", b));
  case ExprKind::Kumaraswamy:
    return std::pow(-std::expm1(-random.exponential() / check.positive("second shape", b)),
                    1 / check.positive("first shape", a));
  case ExprKind::Gumbel:
  case ExprKind::Laplace:
  case ExprKind::Cauchy: return a + (check.positive("scale", b) * draw_standard(kind, random));
  case ExprKind::Gamma:
  case ExprKind::Weibull:
  case ExprKind::Pareto:
  case ExprKind::Gompertz:
    return draw_shaped(kind, check.positive("shape", a), check.positive("scale", b), random);
  default: return draw_count(kind, a, b, random);
  }
}

int draw_discrete(ExprKind kind, std::span<const double> weights, Random& random) {
  const Ranges check(kind);
  if (kind == ExprKind::Discrete) {
    return random.pick(weights, check.total(weights));
  }
  double total = 0;
  for (const double weight : weights) {
    total += check.non_negative("weight", weight);
  }
  return random.pick(weights, check.positive("sum of the weights", total));
}

std::vector<double> draw_multivariate(std::span<const double> mean, const Matrix& covariance,
                                      std::optional<double> degrees, Random& random) {
  if (degrees) {
    Ranges(ExprKind::MultivariateStudent).positive("degrees of freedom", *degrees);
  }
  const Matrix factor = cholesky(covariance);
  std::vector<double> result(mean.begin(), mean.end());
  for (int column = 0; column < factor.columns; ++column) {
    const double noise = degrees ? random.student(*degrees) : random.normal();
    for (int row = column; row < factor.rows; ++row) {
      result[row] += factor.at(row, column) * noise;
    }
  }
  return result;
}

std::vector<double> draw_dirichlet(std::span<const double> alpha, Random& random) {
  const Ranges check(ExprKind::Dirichlet);
  std::vector<double> shares = map_to_vector(
      alpha, [&](double shape) { return random.log_gamma(check.positive("concentration", shape)); });
  const double largest = std::ranges::max(shares);
  double total = 0;
  for (double& share : shares) {
    share = std::exp(share - largest);
    total += share;
  }
  for (double& share : shares) {
    share /= total;
  }
  return shares;
}

std::vector<double> draw_multinomial(double trials, std::span<const double> probabilities, Random& random) {
  const Ranges check(ExprKind::Multinomial);
  double left = check.trials(trials);
  const double total = check.total(probabilities);
  // Backwards against running sums, so that the first possible outcome takes exactly what is left.
  std::vector<double> up_to(probabilities.size());
  std::transform_inclusive_scan(probabilities.begin(), probabilities.end(), up_to.begin(), std::plus(),
                                [&](double value) { return std::max(0.0, value / total); });
  std::vector<double> counts(probabilities.size());
  for (std::size_t i = counts.size(); i-- > 0 && left > 0;) {
    counts[i] = random.binomial(left, i > 0 ? 1 - (up_to[i - 1] / up_to[i]) : 1);
    left -= counts[i];
  }
  return counts;
}

} // namespace gradplan::reference
