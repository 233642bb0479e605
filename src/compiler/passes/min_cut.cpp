#include "compiler/passes/min_cut.hpp"

#include <algorithm>

namespace gradplan {

MinCut::MinCut(int vertices) : leaving_(entry(vertices)) {}

void MinCut::add_edge(int from, int to, std::int64_t capacity) {
  leaving_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, capacity});
  leaving_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

std::vector<int> MinCut::edges_to_sink() const {
  std::vector<int> next_edge(leaving_.size(), -1);
  next_edge[kSink] = 0;
  std::vector<int> queue{kSink};
  for (std::size_t done = 0; done < queue.size() && next_edge[kSource] < 0; ++done) {
    for (const int edge : leaving_[queue[done]]) {
      const int from = edges_[edge].to;
      if (next_edge[from] < 0 && edges_[edge ^ 1].capacity > 0) {
        next_edge[from] = edge ^ 1;
        queue.push_back(from);
      }
    }
  }
  return next_edge;
}

std::vector<int> MinCut::solve() {
  std::vector<int> next_edge = edges_to_sink();
  for (; next_edge[kSource] >= 0; next_edge = edges_to_sink()) {
    std::int64_t flow = kUncuttable;
    for (int at = kSource; at != kSink; at = edges_[next_edge[at]].to) {
      flow = std::min(flow, edges_[next_edge[at]].capacity);
    }
    for (int at = kSource; at != kSink; at = edges_[next_edge[at]].to) {
      edges_[next_edge[at]].capacity -= flow;
      edges_[next_edge[at] ^ 1].capacity += flow;
    }
  }
  std::vector<int> cut;
  for (int vertex = 0; exit(vertex) < static_cast<int>(next_edge.size()); ++vertex) {
    if (next_edge[exit(vertex)] >= 0 && next_edge[entry(vertex)] < 0) {
      cut.push_back(vertex);
    }
  }
  return cut;
}

} // namespace gradplan
