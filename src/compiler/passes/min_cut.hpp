#pragma once

#include <cstdint>
#include <vector>

namespace gradplan {

/// The lightest set of vertices that separates sources from sinks in a directed graph. Of equally
/// light ones it finds that nearest the sinks.
class MinCut {
public:
  static constexpr std::int64_t kUncuttable = std::int64_t{1} << 50;

  explicit MinCut(int vertices);

  void set_weight(int vertex, std::int64_t weight) { add_edge(entry(vertex), exit(vertex), weight); }
  void connect(int from, int to) { add_edge(exit(from), entry(to), kUncuttable); }
  void add_source(int vertex) { add_edge(kSource, entry(vertex), kUncuttable); }
  void add_sink(int vertex) { add_edge(exit(vertex), kSink, kUncuttable); }
  std::vector<int> solve();

private:
  static constexpr int kSource = 0;
  static constexpr int kSink = 1;

  struct Edge {
    int to;
    std::int64_t capacity;
  };

  static int entry(int vertex) { return 2 * vertex + 2; }
  static int exit(int vertex) { return 2 * vertex + 3; }
  void add_edge(int from, int to, std::int64_t capacity);
  /// For each point that still reaches the sink, the edge that it does so by; -1 for the others.
  [[nodiscard]] std::vector<int> edges_to_sink() const;

  /// Edges 2k and 2k + 1 are each other's reverse.
  std::vector<Edge> edges_;
  std::vector<std::vector<int>> leaving_;
};

} // namespace gradplan
