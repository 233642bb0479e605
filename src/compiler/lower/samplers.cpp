#include "compiler/lower/samplers.hpp"

#include "compiler/lower/matrices.hpp"
#include "compiler/lower/one_hot.hpp"
#include "compiler/lower/scope.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace gradplan {
namespace {

/// What rounding in f32 may add to a probability.
constexpr double kProbabilitySlack = 1e-5;
constexpr double kTotalSlack = 1e-4;

Value ln(Value x) {
  return apply(Op::Ln, x);
}

Value positive(Value x) {
  return less(0, x);
}

Value not_negative(Value x) {
  return less_equal(0, x);
}

Value is_count(Value n) {
  return n->type == ValueKind::Real ? not_negative(n) & equal(apply(Op::Floor, n), n) : not_negative(n);
}

Value is_probability(Value p) {
  return less_equal(-kProbabilitySlack, p) & less_equal(p, 1 + kProbabilitySlack);
}

Value either(Value sample, Value mean) {
  return apply(Op::Either, sample, mean);
}

/// `location + scale * noise`, with no noise at all where the scale is zero throughout.
Value located(Value location, Value scale, Value noise) {
  return scale.is_constant() && equal(scale, 0).is(1) ? location + 0.0 * scale : location + scale * noise;
}

/// Running sums along each row of `width`, by doubling.
Value running_sums(Value cells, int width) {
  const Value numbers = column_numbers(*cells->graph, cells->size / width, width);
  for (int distance = 1; distance < width; distance *= 2) {
    std::vector<int> earlier(cells->size);
    for (int cell = 0; cell < cells->size; ++cell) {
      earlier[cell] = cell % width >= distance ? cell - distance : cell;
    }
    cells = cells +
            select(less(numbers, distance), 0, gather(cells, listed_map(std::move(earlier), cells->size)));
  }
  return cells;
}

} // namespace

Value Samplers::uniform(int size) {
  return graph_.input(Array::Uniform, std::exchange(uniforms_, checked_rows(1.0 * uniforms_ + size)), size);
}

Value Samplers::normal(int size) {
  return graph_.input(Array::Normal, std::exchange(normals_, checked_rows(1.0 * normals_ + size)), size);
}

Value Samplers::exponential(int size) {
  return -ln(uniform(size));
}

Value Samplers::gamma(Value shape) {
  const Value small = less(stop(shape), 1);
  const Value draw = apply(Op::GammaDraw, shape + small, uniform(shape->size));
  return draw * select(small, power(uniform(shape->size), 1 / shape), 1);
}

Value Samplers::log_gamma(Value shape) {
  const Value small = less(stop(shape), 1);
  const Value draw = apply(Op::GammaDraw, shape + small, uniform(shape->size));
  return ln(draw) - select(small, exponential(shape->size) / shape, 0);
}

Value Samplers::student(Value degrees) {
  const Value scale = apply(Op::Sqrt, degrees / (2 * gamma(0.5 * degrees)));
  return scale * normal(degrees->size);
}

Value Samplers::bernoulli(Value p) {
  if (p.is_constant() && (equal(p, 0) | equal(p, 1)).is(1)) {
    return equal(p, 1);
  }
  return either(less(uniform(p->size), stop(p)), p);
}

Value Samplers::poisson(Value rate) {
  if (rate.is_constant() && equal(rate, 0).is(1)) {
    return graph_.literal(0, rate->size, ValueKind::Int);
  }
  return either(apply(Op::PoissonDraw, stop(rate), uniform(rate->size)), rate);
}

Value Samplers::binomial(Value trials, Value p) {
  return either(apply(Op::BinomialDraw, stop(trials), stop(p), uniform(p->size)), trials * p);
}

Draw Samplers::count(ExprKind kind, Value a, Value b) {
  switch (kind) {
  case ExprKind::Bernoulli: return {bernoulli(a), is_probability(a)};
  case ExprKind::Poisson: return {poisson(a), not_negative(a)};
  case ExprKind::Binomial: return {binomial(a, b), is_count(a) & is_probability(b)};
  case ExprKind::NegativeBinomial:
    return {poisson(gamma(a) * (1 - b) / b), positive(a) & positive(b) & is_probability(b)};
  default:
    const Value failures = apply(Op::Floor, ln(uniform(a->size)) / ln(max(1 - stop(a), 0)));
    return {either(failures + 1, 1 / a), positive(a) & is_probability(a)};
  }
}

Draw Samplers::scalar(ExprKind kind, Value a, Value b) {
  const int size = a->size;
  const Value both_positive = b ? positive(a) & positive(b) : positive(a);
  switch (kind) {
  case ExprKind::Uniform: return {located(a, b - a, uniform(size)), less_equal(a, b)};
  case ExprKind::Normal: return {located(a, apply(Op::Sqrt, max(b, 0)), normal(size)), not_negative(b)};
  case ExprKind::Gamma: return {gamma(a) * b, both_positive};
  case ExprKind::Weibull: return {b * power(exponential(size), 1 / a), both_positive};
  case ExprKind::Exponential: return {a * exponential(size), both_positive};
  case ExprKind::Beta: {
    const Value first = log_gamma(a);
    return {1 / (1 + apply(Op::Exp, log_gamma(b) - first)), both_positive};
  }
  case ExprKind::Student: return {student(a), both_positive};
  case ExprKind::ChiSquare: return {2 * gamma(0.5 * a), both_positive};
  case ExprKind::Gumbel: return {a - b * ln(exponential(size)), positive(b)};
  case ExprKind::Laplace: {
    const Value centred = 2 * uniform(size) - 1;
    return {a - b * apply(Op::Sign, centred) * ln(1 - abs(centred)), positive(b)};
  }
  case ExprKind::Cauchy:
    return {a + b * apply(Op::Tan, std::numbers::pi * (uniform(size) - 0.5)), positive(b)};
  case ExprKind::Pareto: return {b * (apply(Op::Exp, exponential(size) / a) - 1), both_positive};
  case ExprKind::Gompertz: return {ln(1 + exponential(size) / a) / b, both_positive};
  case ExprKind::Kumaraswamy: return {power(1 - power(uniform(size), 1 / b), 1 / a), both_positive};
  default: return count(kind, a, b);
  }
}

Draw Samplers::discrete(Value weights, int width, bool normalised) {
  const MapPtr rows = row_map(weights->size / width, width);
  const Value running = running_sums(stop(weights), width);
  const Value total = column(running, width, width - 1);
  const Value passed = less_equal(running, gather(uniform(rows->to) * total, rows));
  const Value chosen = gather(min(sum(passed, rows), width - 1), rows);
  const Value mean = normalised ? weights : weights / gather(sum(weights, rows), rows);
  const Value signs = reduce(Op::All, less_equal(-kProbabilitySlack, weights), rows);
  const Value valid = signs & (normalised ? less_equal(abs(total - 1), kTotalSlack) : positive(total));
  if (mean.is_constant() && (equal(mean, 0) | equal(mean, 1)).is(1)) {
    return {equal(mean, 1), valid};
  }
  return {either(equal(column_numbers(graph_, rows->to, width), chosen), mean), valid};
}

Draw Samplers::multivariate(Value mean, Value covariance, Value degrees, int width) {
  const MatrixShape shape{mean->size / width, width, width};
  const MapPtr rows = row_map(shape.count, width);
  const Value noise = degrees ? student(gather(degrees, rows)) : normal(mean->size);
  const Value factor = cholesky(covariance, shape);
  const Value definite = reduce(Op::All, apply(Op::IsFinite, factor), row_map(shape.count, width * width));
  return {mean + times_vector(factor, noise, shape), degrees ? definite & positive(degrees) : definite};
}

Draw Samplers::dirichlet(Value concentration, int width) {
  const MapPtr rows = row_map(concentration->size / width, width);
  const Value logs = log_gamma(concentration);
  const Value draws = apply(Op::Exp, logs - gather(reduce(Op::Maximum, stop(logs), rows), rows));
  return {draws / gather(sum(draws, rows), rows), reduce(Op::All, positive(concentration), rows)};
}

Draw Samplers::multinomial(Value trials, Value probabilities, int width) {
  check_rounds(width, false);
  const MapPtr rows = row_map(trials->size, width);
  const Value total = sum(probabilities, rows);
  std::vector<Value> counts;
  Value left = stop(trials);
  Value mass = stop(total);
  for (int k = 0; k + 1 < width; ++k) {
    const Value p = stop(column(probabilities, width, k));
    counts.push_back(binomial(left, min(p / max(mass, 1e-30), 1)));
    left = left - counts.back();
    mass = mass - p;
  }
  counts.push_back(left);
  const Value valid = is_count(trials) & reduce(Op::All, is_probability(probabilities), rows) &
                      less_equal(abs(total - 1), kTotalSlack);
  return {either(stack(counts), gather(trials, rows) * probabilities), valid};
}

} // namespace gradplan
