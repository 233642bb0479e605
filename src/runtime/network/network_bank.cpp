#include "runtime/network/network_bank.hpp"

namespace gradplan {
namespace {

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

NetworkBank::NetworkBank(const Backend& backend, const NetworkShape& shape, int networks,
                         std::span<const double> first_features)
    : layout_(lay_out(shape, backend)), settings_(backend, networks, kernel::kNetworkSettingCount),
      norms_(backend, networks, 2 * (std::int64_t{shape.features} + 1)),
      heads_(backend, networks, 3 * std::int64_t{shape.heads}), first_features_(backend, first_features) {
  // Room for the level's move, and a whole number of the widest vectors.
  constexpr std::int64_t kAlignment = 32;
  const std::int64_t slots = (layout_.weights / kAlignment + 2) * kAlignment;
  backend.require_memory(3.0 * networks * static_cast<double>(slots * backend.scalar_bytes()),
                         "the networks");
  for (TiledArray* array : {&weights_, &first_moments_, &second_moments_}) {
    *array = TiledArray(backend, networks, slots);
  }
}

void NetworkBank::write(int row, const Network& network) {
  ++edits_;
  for_each_weight(layout_, network.layers, [&](int slot, float value) { weights_.set(row, slot, value); });
  norms_.write(row, 0, network.means);
  norms_.write(row, network.inputs(), network.scales);
  std::int64_t slot = 0;
  for (const Head& head : network.heads) {
    for (const double value : {static_cast<double>(head.shape), head.offset, head.scale}) {
      heads_.set(row, slot++, value);
    }
  }
}

void NetworkBank::read(int row, Network& network) const {
  read_layers(weights_, row, network.layers);
  norms_.read(row, 0, network.means);
  norms_.read(row, network.inputs(), network.scales);
  std::int64_t slot = 0;
  for (Head& head : network.heads) {
    head.shape = static_cast<Head::Shape>(static_cast<int>(heads_.get(row, slot++)));
    head.offset = heads_.get(row, slot++);
    head.scale = heads_.get(row, slot++);
  }
}

void NetworkBank::read_layers(const TiledArray& array, int row, std::vector<Layer>& layers) const {
  for_each_weight(layout_, layers,
                  [&](int slot, float& value) { value = static_cast<float>(array.get(row, slot)); });
}

void NetworkBank::copy(int from, int to) {
  ++edits_;
  for (TiledArray* array : {&weights_, &first_moments_, &second_moments_, &settings_, &norms_, &heads_}) {
    array->copy_row(from, to, array->slots());
  }
}

void NetworkBank::forget(int row) {
  ++edits_;
  first_moments_.fill(row, 0, stride(), 0);
  second_moments_.fill(row, 0, stride(), 0);
  settings_.set(row, kernel::Age, 0);
}

void NetworkBank::bind(kernel::NetworkArguments& arguments, bool trains) {
  arguments.common.plan_slots = stride();
  arguments.weights = trains ? weights_.output() : const_cast<void*>(weights_.input());
  arguments.settings = trains ? settings_.output() : const_cast<void*>(settings_.input());
  arguments.first_moments = trains ? first_moments_.output() : nullptr;
  arguments.second_moments = trains ? second_moments_.output() : nullptr;
  arguments.norms = norms_.input();
  arguments.heads = heads_.input();
  arguments.first_features = first_features_.input();
}

} // namespace gradplan
