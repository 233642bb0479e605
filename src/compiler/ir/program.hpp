#pragma once

#include "compiler/ir/graph.hpp"
#include "core/map_to_vector.hpp"

#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace gradplan {

/// A value that one step hands to the next.
struct Carried {
  Value current;
  Value next;
  /// Where each row starts in the encoded state. Without slots it starts at zero.
  std::vector<int> slots;
};

struct Output {
  Array array = Array::Result;
  int offset = 0;
  Value value;
};

/// One step of a recurrence. Passes take a program and return another in the same graph.
struct Program {
  std::vector<Carried> states;
  std::vector<Output> outputs;

  /// The next states and the outputs.
  [[nodiscard]] std::vector<Value> roots() const;
  /// Everything that the roots need, operands first.
  [[nodiscard]] std::vector<Value> nodes() const;
  /// How much of an array one step reads or writes.
  [[nodiscard]] int extent(Array array) const;
};

/// Everything that `roots` need, operands first.
std::vector<Value> ancestors(const std::vector<Value>& roots);
/// Whether `value` needs an input from `array`.
bool reads(Value value, Array array);
/// The series of its graph, or null.
std::shared_ptr<const SeriesArray> series_of(const Program& program);
/// The work of one step, in additions.
double work(const Program& program);
std::string to_string(const Program& program);

/// Something for each node of a graph.
template <class T> class NodeTable {
public:
  T& operator[](Value node) {
    if (node->id >= static_cast<int>(cells_.size())) {
      cells_.resize(node->graph->size());
    }
    return cells_[node->id].value;
  }

private:
  struct Cell {
    T value{};
  };
  std::deque<Cell> cells_; // Growing must not move cells.
};

/// Makes a node's replacement from the node and its operands' replacements.
using Rewrite = std::function<Value(Value node, std::vector<Value> operands)>;

Program rewrite(const Program& program, const Rewrite& rule);
/// Replaces the nodes that have an entry in `replacements`.
Program substitute(const Program& program, NodeTable<Value>& replacements);
/// Drops the states that no output needs, now or in a later step.
Program drop_unused_states(const Program& program);
/// Numbers the inputs from `array` consecutively.
Program compact_inputs(const Program& program, Array array);

} // namespace gradplan
