#pragma once

#include "engine/network/network_kernel.hpp"

namespace gradplan {

class NetworkEvaluator final : public Evaluator {
public:
  NetworkEvaluator(const Backend& backend, const TrainingJob& job);

  [[nodiscard]] const KernelPlan& plan() const override { return kernel_.plan(); }
  [[nodiscard]] ParameterStore make_store(int rows) const override { return kernel_.make_store(rows); }
  /// Of what each network read in its first tile of episodes, in the last run that recorded inputs; see
  /// `NetworkArguments::moments`. So many of the tile's lanes count.
  [[nodiscard]] const TiledArray& input_moments() const { return moments_; }
  [[nodiscard]] int recorded_samples() const { return recorded_samples_; }

private:
  void load_rollouts() override { kernel_.load(); }
  Totals run(ParameterStore& store, const EvaluationRequest& request) override;

  NetworkKernel kernel_;
  int horizon_;
  unsigned seed_;
  int recorded_samples_ = 0;
  TiledArray totals_;
  TiledArray inputs_;
  TiledArray moments_;
};

} // namespace gradplan
