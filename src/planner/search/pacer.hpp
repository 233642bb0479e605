#pragma once

#include "engine/score.hpp"
#include "planner/search/rounds.hpp"

namespace gradplan {

/// Seconds for each step that is looked ahead: of one member's epoch, and of evaluating one rollout. They are
/// 0 until they have been measured.
struct Costs {
  double epoch = 0;
  double evaluation = 0;
};

/// Ends decisions a little early: by as much as recent ones have overrun what they aimed at.
class DeadlineMargin {
public:
  [[nodiscard]] Budget aim(Budget budget) const;
  /// `aimed` is what `aim` gave.
  void record(const Budget& aimed, double seconds);

private:
  double overrun_ = 0;
};

/// Divides one budget into stages, rounds and launches, and says when it is spent. A stage has an annealing
/// schedule of its own. With fixed epochs and no time limit, only the size of a launch depends on the clock.
class Pacer {
public:
  /// A `warm` plan counts as converged sooner.
  Pacer(const Setup& setup, const PlannerContext& context, const Budget& budget, const Costs& costs,
        int horizon, bool warm);

  [[nodiscard]] std::int64_t epochs() const { return epochs_; }
  [[nodiscard]] double seconds() const { return now() - start_; }
  /// Infinite unless the budget has a time limit.
  [[nodiscard]] double seconds_left() const { return budget_.seconds ? end_ - now() : kInfinity; }
  /// The same, or with no budget, until the cap.
  [[nodiscard]] double seconds_to_cap() const { return std::min(end_ - now(), kOfflineCapSeconds); }
  [[nodiscard]] bool has_fixed_epochs() const { return budget_.epochs.has_value(); }
  /// The share of the epochs or of the time, whichever is the greater: of the budget, and of the stage.
  [[nodiscard]] double spent() const { return share_spent(start_, end_); }
  [[nodiscard]] double stage_spent() const { return share_spent(stage_start_, stage_end_); }
  [[nodiscard]] bool is_cancelled() const {
    return context_.cancelled || (context_.interrupted != nullptr && *context_.interrupted && !defers_move());
  }
  /// Of the context it reads only the clock, so a search that is built on another thread may ask.
  [[nodiscard]] bool fits_no_round() const;
  /// Whether the stage is.
  [[nodiscard]] bool is_over() const;
  /// Why, once it is.
  [[nodiscard]] Status status() const;
  /// Whether there is time for more than ending the round.
  [[nodiscard]] bool has_spare_time() const;
  /// A factor on the learning rates, which falls as the stage is spent.
  [[nodiscard]] double annealing() const;

  /// How many members train from now on.
  void set_members(int members) { members_ = members; }
  void begin_round();
  /// What should follow the round's epochs so far.
  [[nodiscard]] RoundShape round() const { return shape_after(0); }
  /// How many epochs to launch next, which are then counted; 0 once the round's training is done.
  int next_launch();
  /// The incumbent is clearly better, or the problem has changed.
  void note_progress();
  /// Whether a method expects nothing better than its result. With no budget, that ends it.
  void set_converged(bool has_converged) { has_converged_ = has_converged; }
  /// Whether a solver is at work that a move to another device would lose. With no budget, that puts the move
  /// off, for as long as a first solution may take.
  void set_solving(bool is_solving) { is_solving_ = is_solving; }
  /// A method has a result that no other can improve, which ends any budget. It need not be `exact`.
  void set_solved(bool is_exact) { solved_as_ = is_exact ? Status::Converged : Status::Stalled; }
  [[nodiscard]] bool is_solved() const { return solved_as_.has_value(); }
  /// Whether the rounds have long gained nothing, and that will end the budget.
  [[nodiscard]] bool is_stalling() const { return !is_limited() && 2 * idle_rounds_ >= patience_; }
  /// A method expects to gain, so this round does not end in a stall.
  void postpone_stall() { idle_rounds_ = std::min(idle_rounds_, patience_ - 1); }
  /// After a stall, gives a new start the patience that the first had.
  void restart_rounds();
  /// Ends the rounds this much sooner, for a method that needs time to finish.
  void keep_back(double seconds) { stage_end_ -= seconds; }
  /// Leaves time out of the budget, or with a negative number, counts time from before it began.
  void exclude(double seconds);
  /// Brings the end forward.
  void shorten(double seconds);

  /// Begins another stage if there is no budget and the last one's `gain` over `before` was worthwhile.
  bool next_stage(const Score& before, double gain);
  /// For a method that knows that its first round would not fit.
  void end_stage() { stage_end_ = start_; }
  /// Makes the rest of the stage one of its own, unless less than this share of its first length is left.
  bool restart_stage(double least_share);

private:
  [[nodiscard]] double now() const { return context_.clock.now(); }
  [[nodiscard]] bool is_limited() const { return budget_.epochs || budget_.seconds || pacing_.stages > 0; }
  /// Whether the search goes on here for now, though a GPU is ready.
  [[nodiscard]] bool defers_move() const;
  [[nodiscard]] double share_spent(double from, double to) const;
  [[nodiscard]] RoundShape shape_after(double epochs) const;
  /// Whether too little time is left for another round after this one.
  [[nodiscard]] bool is_near_end() const;
  /// The time that this many more epochs would take, with the evaluation that ends the round.
  [[nodiscard]] double seconds_to_end(double epochs) const;

  const Setup& setup_;
  const Pacing& pacing_;
  const PlannerContext& context_;
  Budget budget_;
  const Costs& costs_;
  int horizon_;
  int members_;
  int patience_;
  double start_;
  double end_;
  double stage_start_;
  double stage_end_;
  double stage_length_;
  int stage_ = 0;
  std::int64_t epochs_ = 0;
  /// Of the round: the epochs run and planned, and the earliest time at which it may end.
  std::int64_t round_epochs_ = 0;
  std::int64_t planned_ = 0;
  double round_end_ = 0;
  /// Whether the round goes on to the deadline.
  bool is_last_round_ = false;
  std::int64_t epochs_at_progress_ = 0;
  std::int64_t epochs_at_restart_ = 0;
  int idle_rounds_ = 0;
  bool has_converged_ = false;
  bool is_solving_ = false;
  std::optional<Status> solved_as_;
  bool has_stalled_stage_ = false;
};

} // namespace gradplan
