#pragma once

#include "engine/score.hpp"
#include "runtime/cpu/host_buffer.hpp"

#include <algorithm>
#include <vector>

namespace gradplan {

/// States or beliefs, their actions, and where those lead. A node that has not been expanded gets the worst
/// reward that has been seen at every step. That is a guess, so only a policy that stays in the graph has a
/// true value.
class StateGraph {
public:
  struct Solution {
    /// The best action at the root, or -1 if the best policy may leave the graph or break a constraint.
    int action = -1;
    Score score;
    /// Whether no action can lead out of the graph in time, which makes this the optimum.
    bool is_closed = false;
    /// The share of the nodes within reach that are expanded.
    double expanded = 0;
  };

  /// With room for so many. Nodes are numbered from 0.
  StateGraph(int nodes, int outcomes, int most_steps);

  void clear();
  [[nodiscard]] bool is_expanded(int node) const { return nodes_[node].edges > 0; }
  /// Adds an action to the node that is being expanded, and then the outcomes of that action. Those that end
  /// the episode are left out. They say whether there was room.
  bool add_action(int action, float reward, bool is_broken);
  bool add_outcome(int node, float probability);
  /// Gives the node the actions that were added, or drops them. With no legal action it breaks a constraint.
  void finish_node(int node, bool keeps);

  /// Lists the nodes within so many steps of the root, the nearest first.
  void reach(int root, int steps);
  [[nodiscard]] std::span<const int> reached() const { return order_.all().first(reached_); }
  /// The fewest steps to one of those.
  [[nodiscard]] int depth(int index) const {
    return static_cast<int>(std::ranges::upper_bound(within_, index) - within_.begin());
  }
  /// How many outcomes solving those would go through.
  [[nodiscard]] double work() const { return work_; }
  /// Solves what has been reached, backwards from the last step.
  Solution solve(double discount);
  /// Whether its rewards differ by far more than f32 rounds them.
  [[nodiscard]] bool resolves_rewards(double value) const;
  /// After `solve`, lists the policy's actions along its likeliest outcomes, as far as the graph goes.
  void likeliest_path(std::vector<int>& actions) const;
  /// Those that the solution's policy may reach and that are not expanded.
  [[nodiscard]] std::span<const int> frontier() const { return frontier_.all().first(frontier_size_); }
  /// Calls `visit` with each node that an expanded one leads to.
  template <class Visit> void visit_children(int node, const Visit& visit) const {
    const Node& own = nodes_[node];
    for (int i = edges_[own.first_edge].first; i < edges_[own.first_edge + own.edges].first; ++i) {
      visit(outcomes_[i].node);
    }
  }

private:
  struct Node {
    int first_edge;
    int edges;
    /// When `reach` last listed it, and when it last was on the frontier.
    unsigned reached_at;
    unsigned frontier_at;
  };
  /// Its outcomes end where the next one's begin.
  struct Edge {
    int first;
    float reward;
    std::uint16_t action;
    bool is_broken;
  };
  struct Outcome {
    int node;
    float probability;
  };

  void back_up(double discount);
  Solution follow_policy(double discount);

  HostArray<Node> nodes_;
  HostArray<Edge> edges_;
  HostArray<Outcome> outcomes_;
  int nodes_used_ = 0;
  int edges_used_ = 0;
  int outcomes_used_ = 0;
  int first_new_edge_ = 0;
  float worst_reward_ = 0;
  float best_reward_ = 0;

  HostArray<int> order_;
  std::size_t reached_ = 0;
  /// For each step, how many of `order_` can be reached by then.
  std::vector<int> within_;
  unsigned search_ = 0;
  double work_ = 0;
  /// By node: a step's values and the next step's, or the chances of being there.
  HostArray<double> now_;
  HostArray<double> next_;
  /// Step after step, the edge that each reachable node takes.
  HostArray<std::uint16_t> choices_;
  HostArray<int> frontier_;
  std::size_t frontier_size_ = 0;
};

} // namespace gradplan
