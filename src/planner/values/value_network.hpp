#pragma once

#include "core/random.hpp"
#include "runtime/cpu/host_buffer.hpp"

#include <array>
#include <vector>

namespace gradplan {

/// An input that is not zero.
struct Feature {
  int index = 0;
  float value = 0;

  bool operator==(const Feature&) const = default;
};

/// The return that is still to come, from sparse features and the steps that are left. It has one hidden
/// layer, so changing a few features costs a few rows of weights. It values a state, or an afterstate, which
/// is the mean of the next state given an action.
class ValueNetwork {
public:
  static constexpr int kWidth = 128;
  /// Weights are interpolated between 0, 1, 2, 4 and so on up to this many steps.
  static constexpr int kMostSteps = 1024;

  struct alignas(64) Row {
    std::array<float, kWidth> values{};
  };
  struct Input {
    std::span<const Feature> features;
    int steps = 0;
    bool is_afterstate = false;
  };
  /// All of the network at one input but the last sum.
  struct Base {
    Row sums;
    Row outputs;
    float offset = 0;
  };

  static constexpr int kKnots = 12;
  /// The rows after the features'.
  enum Extra : int {
    Bias,
    Afterstate,
    BiasKnots,
    Output = BiasKnots + kKnots,
    OutputKnots,
    Extras = OutputKnots + kKnots
  };
  struct Weights {
    /// One for each feature, and then the extras.
    std::vector<Row> rows;
    std::array<float, kKnots> offsets{};
    /// Follows the mean error quickly, so that the rows need not.
    float level = 0;
  };

  /// Most hidden units read only the features of one of the `parts`, since values are often sums over those.
  explicit ValueNetwork(std::span<const int> parts);

  [[nodiscard]] const Weights& weights() const { return weights_; }
  /// Takes other weights. For each feature, `places` has its row among those, or -1 if it has none.
  void assign(const Weights& weights, std::span<const int> places);
  /// Forgets all: each step is then worth `reward`.
  void reset(Random& random, double reward, double discount);
  void prepare(const Input& input, Base& base) const;
  /// With `changes` added to the features.
  [[nodiscard]] float value(const Base& base, std::span<const Feature> changes = {}) const;
  /// Moves this share of the way to another.
  void approach(const ValueNetwork& other, float share);

private:
  friend class ValueTrainer;

  /// The knot before so many steps, and the share of the next.
  static Feature knot(int steps);
  [[nodiscard]] std::array<Feature, 4> bias_rows(const Input& input) const;
  [[nodiscard]] std::array<Feature, 3> output_rows(int steps) const;

  int features_;
  /// For each feature, 1 for the units that read it.
  std::shared_ptr<const std::vector<Row>> masks_;
  Weights weights_;
};

/// Fits a network to returns by Adam, in small batches. Only the rows that a batch reads are updated.
class ValueTrainer {
public:
  explicit ValueTrainer(const ValueNetwork& network);

  /// `scale` is about how far returns lie from the mean for their steps.
  void add(ValueNetwork& network, const ValueNetwork::Input& input, float target, float scale);
  [[nodiscard]] int samples() const { return samples_; }
  void update(ValueNetwork& network, float rate, float scale);
  /// The part of a value that only the steps decide.
  [[nodiscard]] static float offset(const ValueNetwork& network, int steps);

private:
  std::vector<ValueNetwork::Row> gradients_;
  std::vector<ValueNetwork::Row> means_;
  std::vector<ValueNetwork::Row> squares_;
  /// For each feature, its sum in this batch and its mean over many.
  std::vector<float> sums_;
  std::vector<float> centres_;
  int samples_ = 0;
  /// For each row: whether the batch has read it, and how much of its squares' average is still missing.
  std::vector<char> is_read_;
  std::vector<float> missing_;
  ValueNetwork::Base base_;
};

} // namespace gradplan
