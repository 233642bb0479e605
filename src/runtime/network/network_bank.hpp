#pragma once

#include "runtime/network/network_layout.hpp"
#include "runtime/tiled_array.hpp"

#include <array>

namespace gradplan {

/// Networks of one shape on a device, each with its settings and its optimizer's moments.
class NetworkBank {
public:
  /// `first_features` are those of an episode's first step.
  NetworkBank(const Backend& backend, const NetworkShape& shape, int networks,
              std::span<const double> first_features);

  [[nodiscard]] const kernel::NetworkLayout& layout() const { return layout_; }
  /// Scalars from one network's weights, moments or gradient to the next's.
  [[nodiscard]] std::int64_t stride() const { return weights_.slots(); }

  /// The layers, the normalisation and the heads. `network` must have the bank's shape.
  void write(int row, const Network& network);
  void read(int row, Network& network) const;
  /// Fills `layers` from an array that is laid out like the weights.
  void read_layers(const TiledArray& array, int row, std::vector<Layer>& layers) const;
  /// All of a network, with its settings and moments.
  void copy(int from, int to);
  void forget(int row);
  TiledArray& settings() { return settings_; }
  /// For the devices that keep a copy: every array but the settings, and how often the host has changed them.
  std::array<TiledArray*, 6> arrays() {
    return {&weights_, &first_moments_, &second_moments_, &norms_, &heads_, &first_features_};
  }
  [[nodiscard]] unsigned edits() const { return edits_; }

  /// Brings the device up to date, and points a kernel that `trains` or only reads at it.
  void bind(kernel::NetworkArguments& arguments, bool trains);

private:
  kernel::NetworkLayout layout_;
  TiledArray weights_;
  TiledArray first_moments_;
  TiledArray second_moments_;
  TiledArray settings_;
  TiledArray norms_;
  TiledArray heads_;
  TiledArray first_features_;
  unsigned edits_ = 0;
};

} // namespace gradplan
