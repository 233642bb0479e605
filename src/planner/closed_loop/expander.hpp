#pragma once

#include "planner/closed_loop/key_table.hpp"
#include "planner/closed_loop/state_graph.hpp"
#include "planner/values/decision_model.hpp"

namespace gradplan {

/// Says what a graph's nodes are, and finds their successors in the compiled model.
class Expander {
public:
  virtual ~Expander() = default;

  virtual void clear() = 0;
  /// How many nodes there are.
  [[nodiscard]] virtual int size() const = 0;
  /// -1 if it has no room.
  virtual int node_of(const Root& root) = 0;
  /// Of a node's state, or of its likeliest.
  [[nodiscard]] virtual std::span<const std::uint32_t> key(int node) const = 0;
  /// How many nodes are best expanded together.
  [[nodiscard]] virtual int batch() const { return 1; }
  /// Whether the probabilities are the true ones, and not from samples.
  [[nodiscard]] virtual bool is_exact() const { return false; }
  /// Draws more samples for the nodes to come, or says that it cannot.
  virtual bool refine() { return false; }
  /// Leaves a node as it is if its outcomes are too many. Returns whether there is still room.
  virtual bool expand(std::span<const int> nodes, StateGraph& graph) = 0;
};

/// Lists the outcomes of a model whose draws are independent, or that has none.
std::unique_ptr<Expander> make_listing_expander(const DecisionModel& model, int capacity);
/// Draws the outcomes of any model.
std::unique_ptr<Expander> make_sampling_expander(const DecisionModel& model, int capacity);
/// Its nodes are beliefs, which an action's observations split.
std::unique_ptr<Expander> make_belief_expander(const DecisionModel& model, const Task& task,
                                               const Backend& cpu, int capacity);

} // namespace gradplan
