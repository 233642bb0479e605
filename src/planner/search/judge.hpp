#pragma once

#include "compiler/programs/task.hpp"
#include "runtime/rollouts.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {

/// How a plan fares in the exact model.
struct Score {
  /// The mean amounts by which preconditions and invariants are missed.
  double illegal = kInfinity;
  double broken = kInfinity;
  /// The objective, and what a risk objective measures returns against.
  double value = -kInfinity;
  double level = 0;
  /// The standard deviation of the return.
  double spread = 0;

  [[nodiscard]] bool is_feasible() const { return illegal == 0 && broken == 0; }
  [[nodiscard]] bool is_number() const { return value > -kInfinity; }
  /// Constraints come first.
  [[nodiscard]] bool beats(const Score& other) const;
};

/// Where a plan starts, and how far it looks.
struct Outlook {
  /// Encoded.
  std::vector<double> state;
  int horizon = 1;
  double discount = 1;
};

struct JudgeJob {
  Program step;
  int parameters = 0;
  Objective objective = {};
  unsigned seed = 0;
  /// About how many plans are scored at a time.
  int rollouts = 1;
};

class JudgeSquad;

/// Scores plans in the exact model, all on the same noise. A back end's fleet shares in a large batch.
class Judge {
public:
  Judge(const Task& task, const Backend& backend, const Objective& objective, unsigned seed, int rollouts);
  Judge(const JudgeJob& job, const Backend& backend);
  ~Judge();

  /// Has the rest of a fleet compile now rather than at the first large batch.
  void load_followers();
  Rollouts& rollouts() { return rollouts_; }
  /// Changes the noise.
  void redraw() { ++epoch_; }
  void set_noise(unsigned epoch) { epoch_ = epoch; }
  /// Goes on with another judge's sequence of noise.
  void take_over(const Judge& other) { epoch_ = other.epoch_; }
  /// Allocates now what scoring this many plans on this many samples needs.
  void reserve(int count, int samples);
  /// The first `count` of `plans`, which have `step_slots` slots for each step. Valid until the next call.
  std::span<const Score> score(const Outlook& outlook, const TiledArray& plans, int count, int step_slots,
                               int samples);

private:
  Score summarize(int plan, int samples);

  Rollouts rollouts_;
  Objective objective_;
  unsigned seed_;
  unsigned epoch_ = 0;
  std::vector<Score> scores_;
  std::vector<double> returns_;
  std::unique_ptr<JudgeSquad> squad_;
};

} // namespace gradplan
