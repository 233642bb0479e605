#pragma once

#include "compiler/programs/task.hpp"
#include "core/random.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// A batch of plans that each try one random move at a time, and keep it unless the plan gets worse.
class LocalMoves {
public:
  LocalMoves(const Task& task, Evaluator& evaluator, int count, Random& random);

  /// Starts every plan from these steps. The requests' `count` is not read.
  void start(std::span<const double> steps, EvaluationRequest request);
  /// One move of each plan. A crossover takes a part of one of the `donors`' plans.
  void try_moves(EvaluationRequest request, Trainer& donors);
  /// The best plan so far, if it is better than the one started from.
  bool take_best(std::span<double> steps) const;

private:
  struct Change {
    int plan;
    int at;
    double before;
  };

  [[nodiscard]] double get(int plan, int step, int slot) const;
  void set(int plan, int step, int slot, double value);
  int pick_step(int horizon);
  int pick_slot(int plan, int step);
  void move(int plan, int horizon);
  void change_run(int plan, int first, int last);
  void cross_over(int plan, int horizon, Trainer& donors);
  void copy_step(int plan, int from, int to);

  const std::vector<PlanSlot>& slots_;
  const std::vector<Field>& fields_;
  Evaluator& evaluator_;
  Random& random_;
  ParameterStore store_;
  TiledArray& plans_;
  std::vector<Score> scores_;
  Score first_;
  /// For undoing the moves of one batch.
  std::vector<Change> changes_;
};

} // namespace gradplan
