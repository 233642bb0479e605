#pragma once

#include "kernel/maths.hpp"

namespace gradplan::kernel {

/// In the order of the public `Optimizer`. With no regulariser, the proximal ones step as their plain forms
/// do.
enum class Rule : int { RmsProp, Adam, Descent, Adagrad, Adadelta, ProximalDescent, ProximalAdagrad };

constexpr bool has_first_moment(Rule rule) {
  return rule == Rule::Adam || rule == Rule::Adadelta;
}

constexpr double kAdamFirstDecay = 0.9;
constexpr double kAdamSecondDecay = 0.99;

/// What undoes the bias of Adam's moments, which start at zero, in a plan's epoch number `age`.
GRADPLAN_INLINE Real adam_correction(Real age) {
  const Real first = splat(1) - exponential(age * splat(-0.10536051565782628));   // ln 0.9
  const Real second = splat(1) - exponential(age * splat(-0.010050335853501451)); // ln 0.99
  return square_root(second) / first;
}

/// The optimizer's ascent step at a learning rate of one.
GRADPLAN_INLINE Real ascent(Rule rule, Real gradient, Real& first, Real& second, Real correction) {
  // So small that a relaxation's far tails still move a plan.
  const Real tiny = splat(1e-24);
  const Real square = gradient * gradient;
  switch (rule) {
  case Rule::RmsProp:
    second = splat(0.9) * second + splat(0.1) * square;
    return gradient * rough_inverse_root(second + tiny);
  case Rule::Adam:
    first = splat(kAdamFirstDecay) * first + splat(1 - kAdamFirstDecay) * gradient;
    second = splat(kAdamSecondDecay) * second + splat(1 - kAdamSecondDecay) * square;
    return correction * first * rough_inverse_root(second + tiny);
  case Rule::ProximalAdagrad:
  case Rule::Adagrad: second = second + square; return gradient * rough_inverse_root(second + splat(0.1));
  case Rule::Adadelta: {
    second = splat(0.95) * second + splat(0.05) * square;
    const Real step = gradient * square_root(first + splat(1e-8)) * rough_inverse_root(second + splat(1e-8));
    first = splat(0.95) * first + splat(0.05) * step * step;
    return step;
  }
  default: return gradient;
  }
}

/// A gradient whose square is finite. One that is not a number becomes zero, and sets `faulted`.
GRADPLAN_INLINE Real sanitize_gradient(Real gradient, Real& faulted) {
  if (surely_less(gradient * gradient, splat(1e33))) {
    return gradient;
  }
  const Mask number = equal(gradient, gradient);
  faulted = select(number, faulted, splat(1));
  return select(number, clamp(gradient, splat(-1e17), splat(1e17)), splat(0));
}

/// The weight of a sample with return `total` under a risk objective, and how it would move the level
/// that returns are measured against: their quantile, mean or certainty equivalent.
GRADPLAN_INLINE Real risk_weight(Risk risk, Real parameter, Real total, Real level, Real spread, Real& move) {
  const Real gap = total - level;
  if (risk == Risk::Cvar) {
    // Ties count in part, or a plan whose returns are all equal would have no gradient.
    const Real low = select(equal(gap, splat(0)), parameter, as_real(gap < splat(0)));
    move = splat(0.1) * spread * (parameter - low) / square_root(parameter);
    return low / parameter;
  }
  if (risk == Risk::MeanVariance) {
    move = splat(0.2) * gap;
    return splat(1) - splat(2) * parameter * gap;
  }
  const Real weight = exponential(smaller(-parameter * gap, splat(4)));
  move = splat(0.1) * (splat(1) - weight) / parameter;
  return weight;
}

} // namespace gradplan::kernel
