#include "compiler/passes/min_cut.hpp"

#include <algorithm>

namespace gradplan {

MinCut::MinCut(int vertices) : leaving_(entry(vertices)) {}

void MinCut::add_edge(int from, int to, std::int64_t room) {
  leaving_[from].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({to, room});
  leaving_[to].push_back(static_cast<int>(edges_.size()));
  edges_.push_back({from, 0});
}

std::vector<int> MinCut::ways_to_sink() const {
  std::vector<int> way(leaving_.size(), -1);
  way[kSink] = 0;
  std::vector<int> queue{kSink};
  for (std::size_t done = 0; done < queue.size() && way[kSource] < 0; ++done) {
    for (const int edge : leaving_[queue[done]]) {
      const int from = edges_[edge].to;
      if (way[from] < 0 && edges_[edge ^ 1].room > 0) {
        way[from] = edge ^ 1;
        queue.push_back(from);
      }
    }
  }
  return way;
}

std::vector<int> MinCut::solve() {
  std::vector<int> way = ways_to_sink();
  for (; way[kSource] >= 0; way = ways_to_sink()) {
    std::int64_t flow = kUncuttable;
    for (int at = kSource; at != kSink; at = edges_[way[at]].to) {
      flow = std::min(flow, edges_[way[at]].room);
    }
    for (int at = kSource; at != kSink; at = edges_[way[at]].to) {
      edges_[way[at]].room -= flow;
      edges_[way[at] ^ 1].room += flow;
    }
  }
  std::vector<int> cut;
  for (int vertex = 0; exit(vertex) < static_cast<int>(way.size()); ++vertex) {
    if (way[exit(vertex)] >= 0 && way[entry(vertex)] < 0) {
      cut.push_back(vertex);
    }
  }
  return cut;
}

} // namespace gradplan
