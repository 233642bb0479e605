#pragma once

#include "planner/search/search.hpp"
#include "planner/values/value_learner.hpp"

namespace gradplan {

/// Offline, spends a search's budget on a value function, from the initial state. An epoch is one window.
class ValueTraining final : public Method {
public:
  /// Throws, with the reason, if the problem or the options do not suit it.
  ValueTraining(Search& search, const Backend& cpu);

  void begin(Pacer& pacer) override;
  void improve(Pacer& pacer) override;

  [[nodiscard]] ValueLearner& learner() { return learner_; }

private:
  /// Plays the greedy policy, and notes whether it has gained.
  void test(Pacer& pacer);

  Search& search_;
  DecisionModel model_;
  ValueLearner learner_;
  Root root_;
  Score best_;
};

} // namespace gradplan
