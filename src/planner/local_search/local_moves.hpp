#pragma once

#include "compiler/programs/task.hpp"
#include "core/random.hpp"
#include "engine/round/plan_transfer.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// Chains that each try one random move at a time, and keep it unless their plan gets worse. The
/// evaluator's round kernel makes the moves, so the plans are kept on its device.
class LocalMoves {
public:
  LocalMoves(const Task& task, Evaluator& evaluator, int count, Random& random);

  /// Starts every chain from these steps. The requests' `count` is not read.
  void start(std::span<const double> steps, EvaluationRequest request);
  /// One move of each chain. A crossover takes a part of one of the first `donor_count` of the `donors`'
  /// plans.
  void try_moves(EvaluationRequest request, Trainer& donors, int donor_count);
  /// The best plan so far, if it is better than the one started from.
  bool take_best(std::span<double> steps);

private:
  Evaluator& evaluator_;
  RoundKernel& round_;
  Random& random_;
  int count_;
  int actions_;
  ParameterStore candidates_;
  TiledArray plans_;
  /// Keeps the plan that the chains started from.
  PlanTransfer start_;
  PlanTransfer best_;
  RoundArray<kernel::ActionSlot> slots_;
  RoundArray<Score> scores_;
  RoundArray<kernel::Patches> patches_;
  Score first_;
};

} // namespace gradplan
