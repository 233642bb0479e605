#pragma once

#include "planner/search/judge.hpp"
#include "planner/search/pacing.hpp"
#include "planner/search/replay.hpp"

namespace gradplan {

/// The best plan so far. Challengers meet it on fresh noise, since whoever won on the last noise was lucky.
class Champion {
public:
  struct Verdict {
    /// By how much a challenger won, less what luck would explain.
    double gain = 0;
    /// Whether the champion is now clearly better than when this was last true.
    bool milestone = false;
    /// Whether a challenger won only by the kernel's rounding, and was turned away.
    bool fluke = false;
  };

  Champion(const Task& task, const Setup& setup, Judge& judge);

  /// The plan that does nothing.
  void reset();
  /// Takes these first steps with no contest.
  void adopt(std::span<const double> steps);
  /// Drops the first of `horizon` steps.
  void shift(int horizon);
  /// For when the outlook has changed.
  void forget_scores();

  /// At most `kChallengers` between contests.
  void challenge(std::span<const double> steps);
  /// Keeps the winner.
  Verdict contest(const Outlook& outlook, int samples);
  /// Makes the last step do nothing, if that changes no score. Often no reward sees what it does.
  void rest_at_end(const Outlook& outlook, int samples);

  [[nodiscard]] std::span<const double> steps(int horizon) const {
    return std::span(steps_).first(width_ * horizon);
  }
  [[nodiscard]] std::span<const double> step(int index) const {
    return std::span(steps_).subspan(width_ * index, width_);
  }
  [[nodiscard]] const Score& score() const { return score_; }
  /// As the plan will be executed, where that is known.
  [[nodiscard]] double value() const { return replayed_.value_or(score_).value; }

  static constexpr int kChallengers = kContestants - 1;

private:
  /// Whether a challenger's win holds in f64.
  bool confirm(const Outlook& outlook, int entrant, const Score& claimed, Verdict& verdict);

  const Task& task_;
  Judge& judge_;
  std::size_t width_;
  std::vector<double> steps_;
  /// One step of the no-op.
  std::vector<double> rest_;
  TiledArray ring_;
  int entrants_ = 1;
  Score score_;
  /// The score at the last clear gain.
  Score milestone_;
  /// Only for a plan that no later decision will correct.
  std::optional<Replay> replay_;
  std::optional<Score> replayed_;
  std::vector<double> rival_;
};

} // namespace gradplan
