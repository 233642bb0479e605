#pragma once

#include "planner/closed_loop/graph_search.hpp"
#include "planner/search/search.hpp"
#include "planner/values/value_learner.hpp"

namespace gradplan {

/// Online, searches for a policy, which unlike a plan can wait to see. It has the first part of each
/// decision, and acts if its policy earns more than the best plan.
class ClosedLoop final : public Method {
public:
  /// Null unless the model and the options suit it. It compiles for `host`.
  static std::unique_ptr<ClosedLoop> make(Search& search, const Backend& host);

  ClosedLoop(Search& search, const Backend& cpu, DecisionStep transition);

  /// Starts from what another has learned.
  void continue_from(const ClosedLoop& other);
  void begin(Pacer& pacer) override;
  void improve(Pacer& /*pacer*/) override {}
  void finish() override;
  std::span<const double> act(int steps, std::span<const double> state) override;

  /// Of the last decision: what acts, or null if the plan does.
  [[nodiscard]] const char* method() const;

private:
  enum class Actor : std::uint8_t { Plan, Graph, Values };

  void set_root();
  void search_graph(GraphSearch& graph, const Pacer& pacer);
  /// Until the pacer's seconds reach `end`.
  void learn(ValueLearner& learner, const Pacer& pacer, double end);
  [[nodiscard]] bool is_solved() const { return solution_.is_closed && solution_.action >= 0; }
  Actor choose_actor();
  std::span<const float> best_learned_action(ValueLearner& learner);

  Search& search_;
  DecisionModel model_;
  std::optional<GraphSearch> graph_;
  std::optional<ValueLearner> learner_;
  Root root_;
  bool has_begun_ = false;
  StateGraph::Solution solution_;
  Returns tested_;
  Actor actor_ = Actor::Plan;
  /// Whether the learned policy beat the plan when they were last compared.
  bool values_lead_ = false;
  /// Of a decision's time: the graph's, and the graph's and the learner's together.
  double graph_share_;
  double share_;
  /// What a step of the learner's takes in all lanes.
  double step_seconds_;
  /// What is kept back for the rollouts that choose the action, and when the decision must end.
  double rollout_seconds_ = 0;
  double deadline_ = 0;
  std::vector<double> parameters_;
};

} // namespace gradplan
