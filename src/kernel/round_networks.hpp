#pragma once

// Copying networks, and normalising their inputs.

#include "kernel/round_plans.hpp"

namespace gradplan::kernel {

/// Every `stride`-th slot from `first` on.
template <class Number>
void copy_network(const NetworkCopyArguments& arguments, long long first, long long stride) {
  for (const NetworkCopyArguments::Part& part : arguments.parts) {
    Number* to = static_cast<Number*>(part.to.data) + arguments.to_row * part.to.slots;
    const Number* from = static_cast<const Number*>(part.from.data) + arguments.from_row * part.from.slots;
    for (long long slot = first; slot < part.to.slots; slot += stride) {
      to[slot] = part.from.slots > 0 ? from[slot] : 0;
    }
  }
}

/// A mean, and the sum of squared deviations from it.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;
};

/// Over all the episodes that were recorded.
template <class Number> Moments input_moments(const NormaliseArguments& arguments, int network, int input) {
  Moments all;
  GRADPLAN_ROLLED
  for (int sample = 0; sample < arguments.samples; ++sample) {
    const PlanRow<Number> own(arguments.moments, network * arguments.moments.lanes + sample);
    const double count = own.slot(3LL * input);
    const double gap = own.slot(3LL * input + 1) - all.mean;
    const double share = count / fmax(all.count + count, 1.0);
    all = {all.count + count, all.mean + share * gap,
           all.squares + own.slot(3LL * input + 2) + all.count * share * gap * gap};
  }
  return all;
}

/// What the first layer must add and multiply by, for an input's weights to compute what they did.
struct InputChange {
  double shift = 0;
  double factor = 1;
};

template <class Number>
InputChange normalise_input(const NormaliseArguments& arguments, int network, int input) {
  const Moments moments = input_moments<Number>(arguments, network, input);
  if (moments.count == 0) {
    return {};
  }
  const PlanRow<Number> norms(arguments.norms, network);
  Number& mean = norms.slot(input);
  Number& scale = norms.slot(arguments.norms.slots / 2 + input);
  const double old_mean = mean;
  const double old_scale = scale;
  mean = static_cast<Number>(moments.mean);
  // An input that has not varied keeps its scale, since it may vary under a better policy.
  if (const double deviation = sqrt(moments.squares / moments.count);
      arguments.is_flag[input] == 0 && deviation > 1e-5 * fabs(moments.mean) + 1e-9) {
    scale = static_cast<Number>(arguments.trained != 0 ? fmin(1 / deviation, old_scale) : 1 / deviation);
  }
  return {old_scale * (mean - old_mean), old_scale / scale};
}

/// `Workers` share the inputs.
template <class Number, class Workers>
void normalise_network(const NormaliseArguments& arguments, int network) {
  const LayerLayout& layer = arguments.layer;
  Number* weights = &PlanRow<Number>(arguments.weights, network).slot(layer.weights);
  for (int first = 0; first < arguments.features; first += Workers::kCount) {
    const int input = first + Workers::index();
    const bool has_input = input < arguments.features;
    const InputChange change = has_input ? normalise_input<Number>(arguments, network, input) : InputChange();
    GRADPLAN_ROLLED
    for (int output = 0; arguments.trained != 0 && output < layer.columns; ++output) {
      const long long at = 1LL * input * layer.columns + output;
      const double weight = has_input ? weights[at] : 0;
      const double shift = Workers::sum(weight * change.shift);
      if (has_input) {
        weights[at] = static_cast<Number>(weight * change.factor);
      }
      if (Workers::index() == 0) {
        weights[1LL * layer.one * layer.columns + output] += static_cast<Number>(shift);
      }
    }
  }
}

} // namespace gradplan::kernel
