#pragma once

#include "engine/round/plan_edits.hpp"

namespace gradplan {

/// Keeps the scores, ranking and hyper-parameters of a trainer's plans where the plans are, and selects
/// there. Only the standings come back from a GPU.
class PlanSelection {
public:
  PlanSelection(const Task& task, PlanEdits& edits, int plans, const kernel::PopulationTraits& traits,
                std::span<const kernel::Dimension> space);

  /// `scores` must be where the edits' round kernel runs.
  const kernel::Standings& rank(const Score* scores, int plans);
  /// The same for scores that the host has.
  const kernel::Standings& rank(std::span<const Score> scores);
  [[nodiscard]] const kernel::Standings& standings() const { return standings_.items[0]; }
  /// Fills in the arrays of these arguments, and leaves the edits waiting.
  void select(kernel::SelectArguments arguments);
  /// Goes on from one of as many plans.
  void take_over(PlanSelection& other);
  /// The first plans get the hyper-parameters that these have in another.
  void take_members(PlanSelection& other, std::span<const int> plans);
  /// Best first, as they were last ranked.
  [[nodiscard]] std::span<const int> ranked_plans() { return plans_.fetch(ranked_); }
  [[nodiscard]] const kernel::Member& member(int plan) { return members_.fetch(plan + 1).back(); }

private:
  kernel::Ranking ranking() { return {scores_.address(), plans_.address(), places_.address(), ranked_}; }

  PlanEdits& edits_;
  RoundArray<kernel::PopulationTraits> traits_;
  RoundArray<kernel::Dimension> space_;
  RoundArray<kernel::FieldTraits> fields_;
  RoundArray<kernel::Member> members_;
  RoundArray<Score> scores_;
  RoundArray<int> plans_;
  RoundArray<int> places_;
  RoundArray<kernel::Standings> standings_;
  int ranked_;
};

} // namespace gradplan
