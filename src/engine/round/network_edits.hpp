#pragma once

#include "engine/network/network_evaluator.hpp"

namespace gradplan {

/// Changes a trainer's networks where they are, so that only one at a time goes to or from a GPU.
class NetworkEdits {
public:
  /// The trainer must be loaded. `is_flag` says which features are booleans.
  NetworkEdits(Trainer& trainer, const std::vector<bool>& is_flag);

  [[nodiscard]] const kernel::NetworkLayout& layout() const { return layout_; }

  /// A policy is as `ParameterStore` holds one.
  void read(int row, std::span<double> policy);
  /// Its optimizer starts afresh.
  void write(int row, std::span<const double> policy);
  /// With its optimizer and settings.
  void copy(int from, int to);
  /// Centres and scales the inputs of so many networks by what the evaluator has recorded of them. A
  /// `trained` one's first layer is changed to compute what it did.
  void normalise(const NetworkEvaluator& evaluator, int first, int count, bool trained);

private:
  void copy_parts(ParameterStore& from, int from_row, ParameterStore& to, int to_row);

  Trainer& trainer_;
  kernel::NetworkLayout layout_;
  RoundKernel round_;
  /// One policy, with no optimizer.
  ParameterStore staged_;
  RoundArray<int> is_flag_;
};

} // namespace gradplan
