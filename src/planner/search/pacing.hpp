#pragma once

#include "planner/setup.hpp"

namespace gradplan {

/// With no budget, a plan or a decision ends when it has converged, or at the latest after this long.
constexpr double kOfflineCapSeconds = 10;
constexpr double kOnlineCapSeconds = 1;
/// Fewer plans than this cannot tune themselves by racing, so their rate cools down instead.
constexpr int kLeastRacers = 8;
/// What local moves cost at first, as a share of the rollouts that training makes.
constexpr double kUsualClimbing = 0.3;

/// The champion and its challengers.
constexpr int kContestants = 4;

/// The work that follows a stretch of epochs, sized to cost a part of what they did.
struct RoundShape {
  /// Samples that each plan is judged on; 0 if plans are not judged.
  int judged_samples = 0;
  /// Samples that the champion meets its challengers on.
  int contest_samples = 0;
  /// Whether losers are replaced, which takes plans and moments to the host and back.
  bool selects = false;
  /// Batches of local moves, the plans in a batch, and the samples for each.
  double local_moves = 0;
  int climbers = 0;
  int move_samples = 0;

  [[nodiscard]] double judged_rollouts(int plans) const {
    return 1.0 * plans * judged_samples + kContestants * contest_samples;
  }
};

RoundShape shape_round(const Task& task, const Setup& setup, const Budget& budget, double epochs,
                       double climbing);
/// The shape of the longest round that a budget can have.
RoundShape largest_round(const Task& task, const Setup& setup, const Budget& budget);
/// The length of a round when the epochs are fixed.
std::int64_t fixed_round_epochs(std::int64_t epochs);

/// Seconds for each step that is looked ahead: of one epoch, and of judging one rollout. 0 until measured.
struct Costs {
  double epoch = 0;
  double judging = 0;
};

/// The longest look-ahead at which a few rounds fit in a decision's time.
int affordable_horizon(const Setup& setup, const Budget& budget, const Costs& costs);

/// Ends decisions a little early: by as much as recent ones have overrun what they aimed at.
class Punctuality {
public:
  [[nodiscard]] Budget aim(Budget budget) const;
  /// `aimed` is what `aim` gave.
  void record(const Budget& aimed, double seconds);

private:
  double overrun_ = 0;
};

/// Divides one budget into rounds and launches, and says when it is spent.
class Pacer {
public:
  /// A `warm` plan is thought to have converged sooner.
  Pacer(const Task& task, const Setup& setup, const Budget& budget, const Costs& costs, int horizon,
        bool warm);

  [[nodiscard]] std::int64_t epochs() const { return epochs_; }
  [[nodiscard]] double seconds() const;
  /// The share of the epochs or of the time, whichever is the greater.
  [[nodiscard]] double spent() const;
  [[nodiscard]] bool is_over() const;
  /// Whether there is time for more than ending the round.
  [[nodiscard]] bool has_spare_time() const;
  /// A factor on the learning rate that falls as the budget is spent.
  [[nodiscard]] double cooling() const;

  void begin_round();
  /// What should follow the round's epochs so far.
  [[nodiscard]] RoundShape round(double climbing) const { return shape_after(0, climbing); }
  /// How many epochs to launch next, which are then counted; 0 once the round's training is done.
  int next_launch();
  /// The champion is clearly better, or the problem has changed.
  void note_progress();
  /// Leaves time out of the budget, or with a negative number, counts time from before it began.
  void excuse(double seconds);

private:
  [[nodiscard]] RoundShape shape_after(double epochs, double climbing) const;
  /// The time that this many more epochs would take, with the judging that ends the round.
  [[nodiscard]] double seconds_to_end(double epochs) const;

  const Task& task_;
  const Setup& setup_;
  Budget budget_;
  const Costs& costs_;
  int horizon_;
  int patience_;
  double start_;
  double deadline_;
  std::int64_t epochs_ = 0;
  /// Of the round: those run, and those planned.
  std::int64_t round_epochs_ = 0;
  std::int64_t planned_ = 0;
  std::int64_t epochs_at_progress_ = 0;
  int idle_rounds_ = 0;
  /// Whether the round goes on to the deadline.
  bool stretched_ = false;
};

} // namespace gradplan
