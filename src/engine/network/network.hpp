#pragma once

#include <gradplan/policy.hpp>

#include <vector>

namespace gradplan {

struct Layer {
  int inputs = 0;
  int outputs = 0;
  /// A row of `outputs` weights for each input.
  std::vector<float> weights;
  std::vector<float> biases;
};

/// Turns one output z of the last layer into a parameter of a step: `offset + scale * shape(z)`.
struct Head {
  enum class Shape : int { Linear, Sigmoid, Softplus };

  /// Its place in the encoded action.
  int slot = 0;
  Shape shape = Shape::Linear;
  double offset = 0;
  double scale = 1;
};

/// A multilayer perceptron, with what it reads and what it sets. Its inputs are `window` groups of the
/// `features`, the newest first and zeros for what has not been observed yet; then each of the `series` for
/// so many steps from this one on; and then `step / horizon`, which stops at 1. Each is normalised as `(x -
/// mean) * scale` and clamped to `kInputLimit` either side of zero; one that is not a number becomes zero.
struct Network {
  static constexpr double kInputLimit = 30;

  /// Of the hidden layers.
  Activation activation = Activation::Tanh;
  /// Whether the features are slots of the encoded observation, followed by the last encoded action, rather
  /// than of the encoded state.
  bool observes = false;
  std::vector<int> features;
  int window = 1;
  /// Positions among the non-fluents.
  std::vector<std::size_t> series = {};
  int series_window = 0;
  std::vector<double> means;
  std::vector<double> scales;
  std::vector<Layer> layers;
  std::vector<Head> heads;

  [[nodiscard]] int first_series_input() const { return window * static_cast<int>(features.size()); }
  [[nodiscard]] int inputs() const {
    return first_series_input() + series_window * static_cast<int>(series.size()) + 1;
  }
};

} // namespace gradplan
