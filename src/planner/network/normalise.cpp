#include "planner/network/normalise.hpp"

#include <algorithm>

namespace gradplan {
namespace {

struct Spread {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    if (std::abs(value) < 1e15) {
      const double gap = value - mean;
      mean += gap / ++count;
      squares += gap * (value - mean);
    }
  }
};

} // namespace

void normalise(Network& network, const Blueprint& blueprint, const NetworkRollouts& rollouts, int watched,
               int samples, bool trained) {
  std::vector<Spread> spreads(network.inputs() - 1);
  for (int sample = 0; sample < std::min(samples, rollouts.kernel().lanes()); ++sample) {
    const double steps =
        std::min<double>(rollouts.total(watched, sample, kernel::Alive) + 1, blueprint.job().horizon);
    for (int step = 0; step < steps; ++step) {
      for (std::size_t input = 0; input < spreads.size(); ++input) {
        spreads[input].add(rollouts.seen(watched, sample, step, static_cast<int>(input)));
      }
    }
  }
  Layer& layer = network.layers.front();
  for (int input = 0; input < static_cast<int>(spreads.size()); ++input) {
    const Spread& spread = spreads[input];
    if (spread.count == 0) {
      continue;
    }
    const double old_scale = network.scales[input];
    double scale = old_scale;
    // What has not varied yet may do so under a better policy, and by how much is anybody's guess.
    if (const double deviation = std::sqrt(spread.squares / spread.count);
        !blueprint.is_flag(input) && deviation > 1e-5 * std::abs(spread.mean) + 1e-9) {
      scale = trained ? std::min(1 / deviation, old_scale) : 1 / deviation;
    }
    for (int output = 0; trained && output < layer.outputs; ++output) {
      float& weight = layer.weights[input * layer.outputs + output];
      layer.biases[output] += static_cast<float>(weight * old_scale * (spread.mean - network.means[input]));
      weight *= static_cast<float>(old_scale / scale);
    }
    network.means[input] = spread.mean;
    network.scales[input] = scale;
  }
}

} // namespace gradplan
