#pragma once

#include "engine/network/network_kernel.hpp"

namespace gradplan {

/// A mean, and the sum of squared deviations from it.
struct RunningMoments {
  double count = 0;
  double mean = 0;
  double squares = 0;
};

class NetworkEvaluator final : public Evaluator {
public:
  NetworkEvaluator(const Backend& backend, const TrainingJob& job);

  [[nodiscard]] const KernelPlan& plan() const override { return kernel_.plan(); }
  void load() override { kernel_.load(); }
  [[nodiscard]] ParameterStore make_store(int rows) const override { return kernel_.make_store(rows); }
  /// Of each feature that a network read in its first tile of episodes. The last run must have recorded them.
  [[nodiscard]] std::vector<RunningMoments> input_moments(int row) const;
  [[nodiscard]] double total(int row, int sample, kernel::Result result) const override;

private:
  void run(ParameterStore& store, const EvaluationRequest& request) override;

  NetworkKernel kernel_;
  int horizon_;
  unsigned seed_;
  int samples_ = 0;
  TiledArray totals_;
  TiledArray inputs_;
  TiledArray moments_;
};

} // namespace gradplan
