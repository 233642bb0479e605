#include "planner/closed_loop/state_graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace gradplan {
namespace {

/// A broken invariant costs this many times what an episode's rewards can differ by.
constexpr double kBreakPenalty = 1e4;

} // namespace

StateGraph::StateGraph(int nodes, int outcomes, int most_steps)
    : nodes_(nodes), edges_(outcomes + 1), outcomes_(outcomes), order_(nodes), now_(nodes), next_(nodes),
      choices_(std::size_t{1} * nodes * most_steps), frontier_(nodes) {
  within_.reserve(most_steps + 1);
}

void StateGraph::clear() {
  std::fill_n(nodes_.data(), nodes_used_, Node{});
  nodes_used_ = edges_used_ = outcomes_used_ = first_new_edge_ = 0;
  edges_[0].first = 0;
  frontier_size_ = 0;
}

bool StateGraph::add_action(int action, float reward, bool is_broken) {
  if (edges_used_ + 1 == std::ssize(edges_.all())) {
    return false;
  }
  worst_reward_ = edges_used_ == 0 ? reward : std::min(worst_reward_, reward);
  best_reward_ = edges_used_ == 0 ? reward : std::max(best_reward_, reward);
  edges_[edges_used_++] = {outcomes_used_, reward, static_cast<std::uint16_t>(action), is_broken};
  return true;
}

bool StateGraph::add_outcome(int node, float probability) {
  if (node < 0 || outcomes_used_ == std::ssize(outcomes_.all())) {
    return false;
  }
  outcomes_[outcomes_used_++] = {node, probability};
  return true;
}

void StateGraph::finish_node(int node, bool keeps) {
  if (keeps && (edges_used_ > first_new_edge_ || add_action(0, worst_reward_, true))) {
    nodes_used_ = std::max(nodes_used_, node + 1);
    nodes_[node].first_edge = first_new_edge_;
    nodes_[node].edges = edges_used_ - first_new_edge_;
    first_new_edge_ = edges_used_;
    edges_[edges_used_].first = outcomes_used_;
  } else {
    edges_used_ = first_new_edge_;
    outcomes_used_ = edges_[edges_used_].first;
  }
}

void StateGraph::reach(int root, int steps) {
  ++search_;
  reached_ = 0;
  work_ = 0;
  within_.clear();
  const auto add = [&](int node) {
    if (std::exchange(nodes_[node].reached_at, search_) != search_) {
      order_.all()[reached_++] = node;
    }
  };
  add(root);
  std::size_t done = 0;
  for (int step = 0; step < steps; ++step) {
    within_.push_back(static_cast<int>(reached_));
    for (const std::size_t end = reached_; done < end; ++done) {
      work_ += steps - step;
      visit_children(order_.all()[done], [&](int child) {
        work_ += steps - step;
        add(child);
      });
    }
  }
  std::ranges::for_each(reached(), [&](int node) { now_[node] = next_[node] = 0; });
  reached_ = done;
}

void StateGraph::back_up(double discount) {
  const int steps = static_cast<int>(within_.size());
  const double penalty = kBreakPenalty * steps * (std::abs(best_reward_) + std::abs(worst_reward_) + 1e-9);
  std::ptrdiff_t first_choice = std::accumulate(within_.begin(), within_.end(), std::ptrdiff_t{0});
  double unknown = 0;
  for (int step = steps - 1; step >= 0; --step) {
    first_choice -= within_[step];
    // An episode may also end early, which is worth nothing.
    unknown = std::min(worst_reward_ + discount * unknown, double{worst_reward_});
    for (int i = 0; i < within_[step]; ++i) {
      const Node& node = nodes_[order_[i]];
      double best = unknown;
      double to_beat = 0;
      int choice = 0;
      for (int own = 0; own < node.edges; ++own) {
        const Edge& edge = edges_[node.first_edge + own];
        double later = 0;
        for (int k = edge.first, end = edges_[node.first_edge + own + 1].first; k < end; ++k) {
          later += outcomes_[k].probability * next_[outcomes_[k].node];
        }
        const double value = edge.reward + discount * later - (edge.is_broken ? penalty : 0);
        // The earlier action wins what only rounding decides, and the first is the default.
        if (own == 0 || value > to_beat) {
          best = value;
          to_beat = value + 1e-7 * std::abs(value);
          choice = own;
        }
      }
      now_[order_[i]] = best;
      choices_[first_choice + i] = static_cast<std::uint16_t>(choice);
    }
    std::swap(now_, next_);
  }
}

StateGraph::Solution StateGraph::follow_policy(double discount) {
  const int steps = static_cast<int>(within_.size());
  Solution solution{-1, {0, 0, 0}};
  std::ranges::for_each(reached(), [&](int node) { now_[node] = next_[node] = 0; });
  now_[order_[0]] = 1;
  frontier_size_ = 0;
  std::ptrdiff_t first_choice = 0;
  double weight = 1;
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < within_[step]; ++i) {
      const double chance = std::exchange(now_[order_[i]], 0);
      if (chance == 0) {
        continue;
      }
      Node& node = nodes_[order_[i]];
      if (node.edges == 0) {
        if (std::exchange(node.frontier_at, search_) != search_) {
          frontier_.all()[frontier_size_++] = order_[i];
        }
        continue;
      }
      const int taken = node.first_edge + choices_[first_choice + i];
      solution.score.value += weight * chance * edges_[taken].reward;
      solution.score.broken += edges_[taken].is_broken ? chance : 0;
      for (int k = edges_[taken].first; k < edges_[taken + 1].first; ++k) {
        next_[outcomes_[k].node] += chance * outcomes_[k].probability;
      }
    }
    weight *= discount;
    first_choice += within_[step];
    std::swap(now_, next_);
  }
  if (frontier_size_ == 0 && solution.score.broken == 0) {
    solution.action = edges_[nodes_[order_[0]].first_edge + choices_[0]].action;
  }
  return solution;
}

bool StateGraph::resolves_rewards(double value) const {
  const double largest = std::max(std::abs(best_reward_), std::abs(worst_reward_));
  const double rounding = 0x1p-23 * largest * static_cast<double>(within_.size());
  return best_reward_ - worst_reward_ >= 1e-3 * largest && rounding <= 1e-3 * std::abs(value);
}

void StateGraph::likeliest_path(std::vector<int>& actions) const {
  actions.clear();
  std::ptrdiff_t first_choice = 0;
  for (int node = order_[0]; actions.size() < within_.size() && is_expanded(node);) {
    const std::ptrdiff_t place = std::ranges::find(reached(), node) - reached().begin();
    const int taken = nodes_[node].first_edge + choices_[first_choice + place];
    first_choice += within_[actions.size()];
    actions.push_back(edges_[taken].action);
    const auto outcomes =
        outcomes_.all().subspan(edges_[taken].first, edges_[taken + 1].first - edges_[taken].first);
    if (outcomes.empty()) {
      break;
    }
    // Of equals the last, in which the draws succeed.
    node = std::ranges::max(outcomes | std::views::reverse, {}, &Outcome::probability).node;
  }
}

StateGraph::Solution StateGraph::solve(double discount) {
  back_up(discount);
  Solution solution = follow_policy(discount);
  const auto expanded = std::ranges::count_if(reached(), [&](int node) { return is_expanded(node); });
  solution.is_closed = expanded == std::ssize(reached());
  solution.expanded = static_cast<double>(expanded) / static_cast<double>(reached_);
  return solution;
}

} // namespace gradplan
