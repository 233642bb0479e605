#pragma once

#include "planner/closed_loop/expander.hpp"

#include <functional>

namespace gradplan {

/// Grows a graph from each decision's root, and solves it. It expands first where the best policy leaves the
/// graph, and takes turns between the nearest nodes and the novel ones, which make a bool, or a pair, true
/// for the first time.
class GraphSearch {
public:
  /// With a `task`, the nodes are beliefs.
  GraphSearch(const DecisionModel& model, const Task* task, const Backend& cpu, int most_steps);

  /// Stops growing once `seconds_left` is no more than what solving will take. That may overrun by the
  /// `grace`.
  StateGraph::Solution improve(const Root& root, const std::function<double()>& seconds_left, double grace);
  /// Whether more time would grow the graph from the same root.
  [[nodiscard]] bool can_grow() const { return !is_full_ && !is_exhausted_; }
  /// Null unless the last call solved it.
  [[nodiscard]] const StateGraph* solved() const { return is_solved_ ? &graph_ : nullptr; }
  /// Whether a closed graph's solution is the optimum of the exact model.
  [[nodiscard]] bool is_exact(const StateGraph::Solution& solution) const {
    return expander_->is_exact() && !model_.transition.has_thresholds &&
           graph_.resolves_rewards(solution.score.value);
  }

private:
  /// Nodes in the order in which they were added.
  struct Queue {
    HostArray<int> nodes;
    int first = 0;
    int end = 0;
  };
  enum Priority : std::uint8_t { Wanted, NovelBit, NovelPair, Near, Priorities };

  void clear();
  StateGraph::Solution grow_and_solve(const Root& root, const std::function<double()>& seconds_left,
                                      double grace);
  void add(int node, Priority priority) { queues_[priority].nodes[queues_[priority].end++] = node; }
  Priority novelty(int node);
  void fill_batch();
  void mark_new_nodes();
  void fill_queues();
  /// Returns how many nodes it expanded.
  int grow(int steps, const std::function<double()>& seconds_left);

  const DecisionModel& model_;
  int capacity_;
  std::unique_ptr<Expander> expander_;
  StateGraph graph_;
  std::array<Queue, Priorities> queues_;
  /// By node: the priority that it got when it was first seen, and the last calls that queued it and took it.
  struct Mark {
    Priority priority;
    unsigned queued_at;
    unsigned taken_at;
    int depth;
  };
  HostArray<Mark> marks_;
  int marked_ = 0;
  unsigned call_ = 0;
  unsigned batches_ = 0;
  std::vector<int> batch_;
  /// A row of bits for each bit of a key: those that have been set with it.
  std::vector<std::uint32_t> seen_;
  /// Whether it has no room, or takes too long to solve. The next call then starts afresh.
  bool is_full_ = false;
  bool is_exhausted_ = false;
  /// Of the series that its nodes were expanded under.
  unsigned series_version_ = 0;
  bool is_solved_ = false;
  /// For each unit of `StateGraph::work`.
  double solving_seconds_;
  /// What growing the graph has taken.
  double grown_seconds_ = 0;
};

} // namespace gradplan
