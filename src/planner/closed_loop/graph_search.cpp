#include "planner/closed_loop/graph_search.hpp"

#include "planner/closed_loop/constants.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

constexpr int kWordBits = 32;

int node_capacity(const DecisionModel& model, int most_steps) {
  const double bytes = 4.0 * StatePacking(model.transition.is_flag).words() + 2.0 * most_steps + 100;
  return static_cast<int>(std::min(kGraph.most_bytes / bytes, kGraph.most_nodes));
}

std::unique_ptr<Expander> make_expander(const DecisionModel& model, const Task* task, const Backend& cpu,
                                        int capacity) {
  if (task != nullptr) {
    return make_belief_expander(model, *task, cpu, capacity);
  }
  return (model.transition.is_independent ? make_listing_expander : make_sampling_expander)(model, capacity);
}

} // namespace

GraphSearch::GraphSearch(const DecisionModel& model, const Task* task, const Backend& cpu, int most_steps)
    : model_(model), capacity_(node_capacity(model, most_steps)),
      expander_(make_expander(model, task, cpu, capacity_)),
      graph_(capacity_, kGraph.most_outcomes, most_steps), marks_(capacity_),
      solving_seconds_(kGraph.solving_seconds) {
  for (Queue& queue : queues_) {
    queue.nodes = HostArray<int>(capacity_);
  }
  batch_.reserve(expander_->batch());
  seen_.resize(std::size_t{kWordBits} * kGraph.novel_words * kGraph.novel_words);
}

void GraphSearch::clear() {
  expander_->clear();
  graph_.clear();
  std::ranges::fill(seen_, 0);
  marked_ = 0;
  grown_seconds_ = 0;
  is_full_ = false;
}

GraphSearch::Priority GraphSearch::novelty(int node) {
  const std::span<const std::uint32_t> whole = expander_->key(node);
  const std::span<const std::uint32_t> key =
      whole.first(std::min<std::size_t>(whole.size(), kGraph.novel_words));
  Priority priority = Near;
  for (std::size_t word = 0; word < key.size(); ++word) {
    for (std::uint32_t bits = key[word]; bits != 0; bits &= bits - 1) {
      const int bit = std::countr_zero(bits);
      std::uint32_t* with = &seen_[(word * kWordBits + bit) * key.size()];
      priority = (with[word] >> bit & 1U) == 0 ? NovelBit : priority;
      for (std::size_t other = 0; other < key.size(); ++other) {
        priority = (key[other] & ~with[other]) != 0 ? std::min(priority, NovelPair) : priority;
        with[other] |= key[other];
      }
    }
  }
  return priority;
}

void GraphSearch::fill_batch() {
  batch_.clear();
  const auto take = [&](Queue& queue, std::size_t most) {
    while (batch_.size() < most && queue.first < queue.end) {
      const int node = queue.nodes[queue.first++];
      if (std::exchange(marks_[node].taken_at, call_) != call_) {
        batch_.push_back(node);
      }
    }
  };
  const auto size = static_cast<std::size_t>(expander_->batch());
  take(queues_[Near], ++batches_ % kGraph.near_turn == 0 ? size : 0);
  for (Queue& queue : queues_) {
    take(queue, size);
  }
}

void GraphSearch::mark_new_nodes() {
  for (; marked_ < expander_->size(); ++marked_) {
    marks_[marked_] = {novelty(marked_), 0, 0, 0};
  }
}

void GraphSearch::fill_queues() {
  ++call_;
  for (Queue& queue : queues_) {
    queue.first = queue.end = 0;
  }
  for (int i = 0; i < std::ssize(graph_.reached()); ++i) {
    if (const int node = graph_.reached()[i]; !graph_.is_expanded(node)) {
      marks_[node].queued_at = call_;
      marks_[node].depth = graph_.depth(i);
      add(node, marks_[node].priority);
    }
  }
  for (const int node : graph_.frontier()) {
    if (marks_[node].queued_at == call_) {
      add(node, Wanted);
    }
  }
}

int GraphSearch::grow(int steps, const std::function<double()>& seconds_left) {
  double work = graph_.work();
  int expanded = 0;
  while (!is_full_ && seconds_left() > work * solving_seconds_) {
    fill_batch();
    if (batch_.empty()) {
      is_exhausted_ = expanded == 0;
      break;
    }
    is_full_ = !expander_->expand(batch_, graph_);
    mark_new_nodes();
    for (const int node : batch_) {
      const int depth = marks_[node].depth + 1;
      expanded += graph_.is_expanded(node) ? 1 : 0;
      graph_.visit_children(node, [&](int child) {
        work += 1.5 * (steps - depth + 1);
        if (Mark& mark = marks_[child];
            depth < steps && !graph_.is_expanded(child) && std::exchange(mark.queued_at, call_) != call_) {
          mark.depth = depth;
          add(child, mark.priority);
        }
      });
    }
  }
  return expanded;
}

StateGraph::Solution GraphSearch::grow_and_solve(const Root& root,
                                                 const std::function<double()>& seconds_left, double grace) {
  const unsigned version = model_.series ? model_.series->array().version : 0;
  if (std::exchange(series_version_, version) != version || is_full_) {
    clear();
  }
  const int node = expander_->node_of(root);
  is_exhausted_ = node < 0;
  is_solved_ = false;
  if (node < 0) {
    return {};
  }
  const double at_start = seconds_left();
  mark_new_nodes();
  graph_.reach(node, root.steps);
  // A shorter way to a node can bring others within reach, so an empty queue is filled again.
  for (int expanded = 1; expanded > 0 && !is_exhausted_;) {
    fill_queues();
    expanded = grow(root.steps, seconds_left);
    if (expanded > 0) {
      graph_.reach(node, root.steps);
    }
  }
  const double before = seconds_left();
  grown_seconds_ += at_start - before;
  if (graph_.work() * solving_seconds_ > std::max(before, 0.0) + grace) {
    is_full_ = true;
    return {};
  }
  const StateGraph::Solution solution = graph_.solve(model_.discount);
  is_solved_ = true;
  if (const double taken = before - seconds_left(); graph_.work() > kGraph.timed_work && taken > 0) {
    solving_seconds_ = taken / graph_.work();
  }
  return solution;
}

StateGraph::Solution GraphSearch::improve(const Root& root, const std::function<double()>& seconds_left,
                                          double grace) {
  StateGraph::Solution solution = grow_and_solve(root, seconds_left, grace);
  while (solution.is_closed && 2 * kGraph.refinement * grown_seconds_ < seconds_left() &&
         expander_->refine()) {
    clear();
    const StateGraph::Solution finer = grow_and_solve(root, seconds_left, grace);
    if (!finer.is_closed) {
      break;
    }
    solution = finer;
  }
  return solution;
}

} // namespace gradplan
