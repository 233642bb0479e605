#pragma once

#include "planner/search/search.hpp"
#include "planner/solvers/noise_samples.hpp"
#include "planner/solvers/plan_player.hpp"

namespace gradplan {

/// A plan from a solver, or a saved one with feedback. It starts at the search's step.
struct Solution {
  std::vector<double> steps;
  Feedback feedback;
  const char* method = "";
  /// Only if it meets the conditions of an optimum: by how much it misses them.
  std::optional<double> residual;
  /// Whether that optimum is proven to be the best.
  bool is_global = false;
  Score score;
};

/// Whether a score is better than another by enough to be worth more work.
bool is_worthwhile(const Score& score, const Score& before);

/// Keeps the best solution beside a search's incumbent. The kernels cannot judge one: they follow no
/// feedback, and in f32 a plan that is exactly at a limit breaks it. So both are scored on the host, as they
/// will be executed.
class Solutions {
public:
  explicit Solutions(Search& search) : search_(search) {}

  /// Allocates now what solutions of this shape need.
  void reserve(const Solution& shape);
  /// From now on, scores on these, which must be for the search's start and outlive their use.
  void use_samples(NoiseSamples* samples) {
    samples_ = samples;
    is_scored_ = false;
  }
  /// Scores it, and says whether it is now the best.
  bool offer(Solution& candidate);
  /// The same with no score, for one that was found elsewhere.
  void set(const Solution& solution);
  void clear();
  /// Drops the first of `horizon` steps, and repeats the last.
  void shift(int horizon);
  /// For when the start has changed.
  void forget_scores();
  /// Lets the incumbent win until they are next compared.
  void concede();
  /// Decides between the best solution and the incumbent, and returns the winner's score.
  Score compare_with_incumbent();

  /// Null if there is none.
  [[nodiscard]] const Solution* best() const { return has_best_ ? &best_ : nullptr; }
  /// The same, if the incumbent did not beat it when they were last compared.
  [[nodiscard]] const Solution* winner() const { return has_best_ && wins_ ? &best_ : nullptr; }
  /// Whether the incumbent's score in the kernels suggests that it is the better.
  [[nodiscard]] bool may_be_beaten() const;
  PlanPlayer& player();

private:
  Score score(std::span<const double> steps, const Feedback& feedback);
  void score_best();

  Search& search_;
  std::optional<PlanPlayer> player_;
  NoiseSamples* samples_ = nullptr;
  Solution best_;
  bool has_best_ = false;
  bool is_scored_ = false;
  bool wins_ = false;
};

} // namespace gradplan
