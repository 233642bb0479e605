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
};

RoundShape shape_round(const Task& task, const Setup& setup, const Budget& budget, double epochs,
                       double climbing);
/// The length of a round when the epochs are fixed.
std::int64_t fixed_round_epochs(std::int64_t epochs);

/// Seconds for one step of one epoch, and for judging a round; 0 until measured.
struct Costs {
  double epoch_step = 0;
  double judging = 0;
};

/// Divides one budget into rounds and launches, and says when it is spent.
class Pacer {
public:
  /// A `warm` plan is thought to have converged sooner.
  Pacer(const Setup& setup, const Budget& budget, const Costs& costs, int horizon, bool warm);

  [[nodiscard]] const Budget& budget() const { return budget_; }
  [[nodiscard]] std::int64_t epochs() const { return epochs_; }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] bool is_over() const;
  /// Whether there is time for more than ending the round.
  [[nodiscard]] bool has_spare_time() const;
  /// A factor on the learning rate that falls as the budget is spent.
  [[nodiscard]] double cooling() const;

  /// Returns the round's epochs.
  std::int64_t begin_round();
  /// How many epochs to launch next, which are then counted; 0 once the round's training is done.
  int next_launch();
  /// The champion is clearly better, or the problem has changed.
  void note_progress();
  /// Leaves time that was spent compiling out of the budget.
  void excuse(double seconds);

private:
  /// The time for epochs, once some is kept for judging them.
  [[nodiscard]] double training_seconds() const;

  Budget budget_;
  const Costs& costs_;
  int horizon_;
  int patience_;
  double start_;
  double deadline_;
  std::int64_t epochs_ = 0;
  std::int64_t round_end_ = 0;
  std::int64_t epochs_at_progress_ = 0;
  int idle_rounds_ = 0;
  bool last_round_ = false;
};

} // namespace gradplan
