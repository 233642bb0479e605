#pragma once

// What the host and the kernels of a policy network agree on.

#include "kernel/arguments.hpp"

namespace gradplan::kernel {

/// They follow a plan's settings.
enum NetworkSetting : int {
  Rate = kPlanSettingCount,
  GradientDiscount,  ///< The factor on a state's adjoint for each step back.
  PolicyFeedback,    ///< The factor on an adjoint that passes back through the network.
  SaturationPenalty, ///< Pulls a sigmoid head towards its middle, where it still has a gradient.
  OutputBoost,       ///< The last layer's rate is higher by this share.
  Level,             ///< What a risk objective measures returns against.
  kNetworkSettingCount,
};

/// In the order of the public `Activation`, and of `Head::Shape`.
enum class Nonlinearity : int { Tanh, Relu, Elu };
enum class HeadShape : int { Linear, Sigmoid, Softplus };

constexpr int kMostLayers = 9;
constexpr double kInputLimit = 30;

/// A rollout's inputs, hidden values and outputs at one step are one row of `signals`, and their adjoints
/// one row of `errors`. A 1 follows each layer's inputs, so that its biases are one more row of weights.
struct LayerLayout {
  /// Where its inputs and its outputs start in a row, and its weights in a network.
  int input;
  int output;
  int weights;
  /// Where the 1 is among the inputs, and the rows and columns of weights, all padded with zeros.
  int one;
  int depth;
  int columns;
  /// The transposed weights, which have no biases: where they start, and their rows and columns.
  int back_weights;
  int back_depth;
  int back_columns;
};

struct NetworkLayout {
  Nonlinearity activation;
  /// The time follows the features.
  int features;
  int heads;
  int row;
  int weights;
  int back_weights;
  int layer_count;
  LayerLayout layers[kMostLayers];
};

/// What one launch does. The first is a fused epoch's; the next five are a stepwise one's, between which
/// a library multiplies the layers. `Sum` and `Update` are apart only if other devices have more samples.
enum class Phase : int {
  Sweep,
  Begin,
  Activate,
  Advance,
  BackStep,
  Slope,
  Sum,
  Update,
  SumAndUpdate,
  Evaluate
};

struct NetworkArguments {
  /// `plans` counts networks, and `samples` those of each that are run here.
  CommonArguments common;
  Phase phase;
  int step;
  int layer;
  Cut cut;
  /// These have a row for each network. A gradient is followed by the update to `Level`.
  void* weights;
  void* gradients;
  void* first_moments;
  void* second_moments;
  void* settings;
  /// The mean of each input, and then its scale.
  const void* norms;
  /// The shape, offset and scale of each head.
  const void* heads;
  const void* first_features;
  /// In memory, so that a recorded epoch draws new noise each time that it is replayed.
  unsigned* epoch;
  unsigned first_sample;
  int all_samples;
  double risk_parameter;
  /// Each sample's share of the update to `Level`.
  void* moves;
  /// The weights' gradient over each chunk of each network's rollouts.
  void* partial;
  int chunks;
  /// The size of a team's buffer for weights, signals and errors.
  long long near_slots;
  /// For a library's products: rows by network, step and sample.
  void* signals;
  void* errors;
  long long network_rows;
  /// What a stepwise tile keeps between launches.
  void* tiles;
  long long tile_slots;
  /// Evaluation writes tiled totals. If `seen` is set, it keeps there the features of each network's first
  /// tile of samples, and then writes each one's count, mean and sum of squared deviations to `moments`.
  double discount;
  void* totals;
  void* seen;
  void* moments;
};

/// Weights that a team updates at a time.
constexpr int kUpdatedWeights = 1024;
/// Rows of errors that the CPU gathers before it adds their product to the weights' gradient.
constexpr int kGatheredRows = 64;

} // namespace gradplan::kernel
