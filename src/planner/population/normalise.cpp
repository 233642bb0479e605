#include "planner/population/normalise.hpp"

#include <algorithm>

namespace gradplan {

void normalise(Network& network, const NetworkDesign& design, std::span<const RunningMoments> inputs,
               bool trained) {
  Layer& layer = network.layers.front();
  for (int input = 0; input < static_cast<int>(inputs.size()); ++input) {
    const RunningMoments& moments = inputs[input];
    if (moments.count == 0) {
      continue;
    }
    const double old_scale = network.scales[input];
    double scale = old_scale;
    // An input that has not varied keeps its scale, since it may vary under a better policy.
    if (const double deviation = std::sqrt(moments.squares / moments.count);
        !design.is_flag(input) && deviation > 1e-5 * std::abs(moments.mean) + 1e-9) {
      scale = trained ? std::min(1 / deviation, old_scale) : 1 / deviation;
    }
    for (int output = 0; trained && output < layer.outputs; ++output) {
      float& weight = layer.weights[input * layer.outputs + output];
      layer.biases[output] += static_cast<float>(weight * old_scale * (moments.mean - network.means[input]));
      weight *= static_cast<float>(old_scale / scale);
    }
    network.means[input] = moments.mean;
    network.scales[input] = scale;
  }
}

} // namespace gradplan
