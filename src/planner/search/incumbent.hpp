#pragma once

#include "engine/evaluator.hpp"
#include "planner/search/replay.hpp"
#include "runtime/cpu/host_buffer.hpp"

#include <utility>

namespace gradplan {

/// The best plan or network so far, as a policy of `ParameterStore`'s. Challengers are compared with it on
/// fresh noise, because a score that won a selection is biased upwards.
class Incumbent {
public:
  struct Comparison {
    /// The challenger that became the incumbent, in the order in which they were added, or -1.
    int winner = -1;
    /// The winner's value less the last incumbent's, on the same noise.
    double lead = 0;
    /// Whether the incumbent is now clearly better than when this was last true.
    bool is_clear_gain = false;
    /// Whether a challenger won only by the kernel's rounding, and was rejected.
    bool overfitted = false;
  };

  /// It begins as zeros. With a `replay`, a win must also hold in f64.
  Incumbent(Evaluator& evaluator, int most_challengers, std::optional<Replay> replay);

  /// Takes a policy, or the first steps of a plan, with no comparison.
  void set(std::span<const double> policy, const Score& score = {});
  /// The same for a policy that the caller writes here at once, which saves a copy of a large one.
  std::span<double> overwrite();
  /// Drops the first of a plan's `horizon` steps.
  void shift(int horizon);
  /// For when the start has changed.
  void forget_scores();

  void add_challenger(std::span<const double> policy);
  /// The same for a plan that `write(array, row)` puts in place, which saves a copy of a large one.
  template <class Write> void write_challenger(const Write& write) {
    write(candidates_[ParameterStore::Parameters], ++challengers_);
  }
  /// Keeps the best of itself and the challengers. `request.count` is not read.
  Comparison compare(EvaluationRequest request);
  /// Ends the plan with `step` in place of its last, if it then scores exactly the same.
  void end_with_if_equal(std::span<const double> step, EvaluationRequest request);
  /// Compares, and changes nothing.
  bool loses_to(std::span<const double> policy, EvaluationRequest request);
  /// What comparisons have gained since this was last called, each less a standard error.
  double take_gain() { return std::exchange(gain_, 0); }

  /// Of a plan, the first `horizon` steps.
  [[nodiscard]] std::span<const double> policy(int horizon) const {
    return policy_.all().first(size(horizon));
  }
  [[nodiscard]] std::span<const double> step(int index) const { return policy(index + 1).last(size(1)); }
  [[nodiscard]] const Score& score() const { return score_; }
  /// As it will be executed, where that is known.
  [[nodiscard]] Score executed_score() const { return replayed_.value_or(score_); }
  [[nodiscard]] double value() const { return executed_score().value; }

private:
  [[nodiscard]] std::size_t size(int horizon) const {
    return candidates_.step_slots > 0 ? std::size_t{1} * candidates_.step_slots * horizon
                                      : policy_.all().size();
  }
  std::span<const Score> score_candidates(EvaluationRequest& request);
  /// Whether a candidate's win holds in f64.
  bool confirm(const Start& start, int row, const Score& claimed, Comparison& comparison);

  Evaluator& evaluator_;
  /// The incumbent's row, and then the challengers'.
  ParameterStore candidates_;
  int challengers_ = 0;
  HostNumbers policy_;
  /// How much of the first row of `candidates_` is up to date.
  std::size_t written_ = 0;
  Score score_;
  Score at_clear_gain_;
  double gain_ = 0;
  std::optional<Replay> replay_;
  std::optional<Score> replayed_;
  HostNumbers challenger_;
};

} // namespace gradplan
