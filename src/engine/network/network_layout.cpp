#include "engine/network/network_layout.hpp"

#include "compiler/emit/mapping.hpp"
#include "compiler/emit/text.hpp"

#include <algorithm>

namespace gradplan {
namespace {

int round_up(int count, int multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Calls `visit(slot, value)` for each weight and bias.
template <class Layers, class Visit>
void for_each_weight(const kernel::NetworkLayout& layout, Layers& layers, Visit visit) {
  for (int index = 0; index < layout.layer_count; ++index) {
    const kernel::LayerLayout& place = layout.layers[index];
    auto& layer = layers[index];
    for (int input = 0; input < layer.inputs; ++input) {
      for (int output = 0; output < layer.outputs; ++output) {
        visit(place.weights + input * place.columns + output, layer.weights[input * layer.outputs + output]);
      }
    }
    for (int output = 0; output < layer.outputs; ++output) {
      visit(place.weights + place.one * place.columns + output, layer.biases[output]);
    }
  }
}

} // namespace

std::vector<int> NetworkShape::widths() const {
  std::vector<int> result{features + 1};
  result.insert(result.end(), hidden.begin(), hidden.end());
  result.push_back(heads);
  return result;
}

double NetworkShape::weights() const {
  const std::vector<int> sizes = widths();
  double count = 0;
  for (std::size_t layer = 1; layer < sizes.size(); ++layer) {
    count += (sizes[layer - 1] + 1.0) * sizes[layer];
  }
  return count;
}

kernel::NetworkLayout lay_out(const NetworkShape& shape, const Backend& backend) {
  const bool gpu = backend.kind == DeviceKind::Gpu;
  const int vector = backend.device->info().vector_bytes / static_cast<int>(backend.scalar_bytes());
  const int panel = gpu ? kWarp : vector;
  // A GPU's thread reads four scalars at a time.
  const int quad = gpu ? 4 : 1;
  const std::vector<int> widths = shape.widths();
  kernel::NetworkLayout layout{};
  layout.activation = static_cast<kernel::Nonlinearity>(shape.activation);
  layout.features = shape.features;
  layout.heads = shape.heads;
  layout.layer_count = static_cast<int>(widths.size()) - 1;
  for (int index = 0; index < layout.layer_count; ++index) {
    kernel::LayerLayout& layer = layout.layers[index];
    layer.back_columns = round_up(widths[index], panel);
    layer.one = index == 0 ? widths[0] : layer.back_columns;
    layer.depth = round_up(layer.one + 1, quad);
    layer.columns = round_up(std::max(widths[index + 1], 1), panel);
    layer.back_depth = round_up(widths[index + 1], quad);
    layer.input = layout.row;
    layout.row += round_up(std::max(layer.depth, layer.back_columns), gpu ? quad : panel);
    layer.output = layout.row;
    layer.weights = layout.weights;
    layout.weights += layer.depth * layer.columns;
    layer.back_weights = layout.back_weights;
    layout.back_weights += layer.back_depth * layer.back_columns;
  }
  layout.row += layout.layers[layout.layer_count - 1].columns;
  // An odd number of quads puts neighbouring rows in different banks of shared memory, and an odd number of
  // cache lines puts them in different sets of a CPU's cache.
  constexpr int kCacheLine = 64;
  const int unit = gpu ? quad : std::max(panel, kCacheLine / static_cast<int>(backend.scalar_bytes()));
  layout.row = (round_up(layout.row, unit) / unit | 1) * unit;
  return layout;
}

std::int64_t weight_slots(const kernel::NetworkLayout& layout) {
  // Room for the level's move, and a whole number of the widest vectors.
  constexpr std::int64_t kAlignment = 32;
  return (layout.weights / kAlignment + 2) * kAlignment;
}

void flatten(const Network& network, const kernel::NetworkLayout& layout, std::vector<double>& policy) {
  policy.reserve(weight_slots(layout) + 2 * network.means.size() + 3 * network.heads.size());
  policy.assign(weight_slots(layout), 0);
  for_each_weight(layout, network.layers, [&](int slot, float value) { policy[slot] = value; });
  policy.insert(policy.end(), network.means.begin(), network.means.end());
  policy.insert(policy.end(), network.scales.begin(), network.scales.end());
  for (const Head& head : network.heads) {
    policy.insert(policy.end(), {static_cast<double>(head.shape), head.offset, head.scale});
  }
}

void unflatten(std::span<const double> weights, const kernel::NetworkLayout& layout,
               std::vector<Layer>& layers) {
  for_each_weight(layout, layers, [&](int slot, float& value) { value = static_cast<float>(weights[slot]); });
}

void unflatten(std::span<const double> policy, const kernel::NetworkLayout& layout, Network& network) {
  unflatten(policy, layout, network.layers);
  auto next = [&policy, at = weight_slots(layout)]() mutable { return policy[at++]; };
  std::ranges::generate(network.means, std::ref(next));
  std::ranges::generate(network.scales, std::ref(next));
  for (Head& head : network.heads) {
    head.shape = static_cast<Head::Shape>(static_cast<int>(next()));
    head.offset = next();
    head.scale = next();
  }
}

std::vector<std::int64_t> slots_of_weights(const kernel::NetworkLayout& layout,
                                           const std::vector<Layer>& layers) {
  std::vector<std::int64_t> slots;
  for_each_weight(layout, layers, [&](int slot, float /*value*/) { slots.push_back(slot); });
  return slots;
}

std::string to_source(const kernel::NetworkLayout& layout) {
  std::string layers;
  for (int index = 0; index < layout.layer_count; ++index) {
    const kernel::LayerLayout& layer = layout.layers[index];
    layers += text("{", layer.input, ", ", layer.output, ", ", layer.weights, ", ", layer.one, ", ",
                   layer.depth, ", ", layer.columns, ", ", layer.back_weights, ", ", layer.back_depth, ", ",
                   layer.back_columns, "}, ");
  }
  return text("{Nonlinearity(", static_cast<int>(layout.activation), "), ", layout.features, ", ",
              layout.heads, ", ", layout.row, ", ", layout.weights, ", ", layout.back_weights, ", ",
              layout.layer_count, ", {", layers, "}}");
}

} // namespace gradplan
