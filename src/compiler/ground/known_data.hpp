#pragma once

#include "compiler/ground/columns.hpp"
#include "compiler/ground/ground_model.hpp"
#include "compiler/ir/step_evaluator.hpp"
#include "core/random.hpp"

namespace gradplan {

/// Computes a ground model's data, step after step.
class KnownData {
public:
  explicit KnownData(const GroundModel& model);

  /// Begins at an encoded state.
  void start(std::span<const double> state) { evaluator_.start(state.data()); }
  /// Writes one step's data to a lane. Without `random`, each draw is at the middle of its noise.
  void step(Columns& data, int lane, Random* random = nullptr);
  /// Both, with a step in each lane and no noise.
  void fill(std::span<const double> state, int horizon, Columns& data);

private:
  const GroundModel& model_;
  StepEvaluator evaluator_;
  std::vector<double> uniform_;
  std::vector<double> normal_;
  /// For rows that lie beside the data, and that nothing reads.
  std::vector<double> zeros_;
  std::vector<double> record_;
};

} // namespace gradplan
