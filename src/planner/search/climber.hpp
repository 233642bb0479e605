#pragma once

#include "planner/random.hpp"
#include "planner/search/judge.hpp"
#include "runtime/trainer.hpp"

namespace gradplan {

/// Gradient-free search on the exact simulator: each lane tries a local move of its own plan, and keeps
/// it unless the plan gets worse. For flat rewards, and for relaxations that mislead.
class Climber {
public:
  Climber(const Task& task, Judge& judge, int count, int horizon, Random& random);

  /// Starts every lane from a plan, on the judge's current noise.
  void start(std::span<const double> steps, const Outlook& outlook, int samples);
  /// Some moves graft a part of one of the `donors`' plans.
  void climb(const Outlook& outlook, int samples, Trainer& donors);
  /// The best plan so far, if it is better than the one started from.
  bool take_best(std::span<double> steps) const;

private:
  struct Change {
    int lane;
    int at;
    double before;
  };

  [[nodiscard]] double get(int lane, int step, int slot) const;
  void set(int lane, int step, int slot, double value);
  int pick_step(int horizon);
  int pick_slot(int lane, int step);
  void move(int lane, int horizon);
  void change_run(int lane, int first, int last);
  void graft(int lane, int horizon, Trainer& donors);
  void copy_step(int lane, int from, int to);

  const std::vector<PlanSlot>& slots_;
  const std::vector<Field>& fields_;
  Judge& judge_;
  Random& random_;
  TiledArray plans_;
  std::vector<Score> scores_;
  Score first_;
  std::vector<Change> changes_;
};

} // namespace gradplan
