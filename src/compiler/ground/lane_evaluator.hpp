#pragma once

#include "compiler/ground/columns.hpp"
#include "compiler/ir/program.hpp"

namespace gradplan {

/// Computes nodes of one row each for many lanes at once, in f64. It needs no compiler and, once built,
/// allocates nothing.
class LaneEvaluator {
public:
  explicit LaneEvaluator(const std::vector<Value>& outputs);

  /// An array's inputs are the columns that start here, `stride` apart. They must stay valid until `run`.
  void bind(Array array, const double* first, std::size_t stride) {
    sources_[static_cast<int>(array)] = {first, stride};
  }
  /// The same from a lane of some columns on.
  void bind(Array array, const Columns& columns, int lane = 0) {
    bind(array, columns[0] + lane, columns.stride());
  }
  /// Writes each output to its column, from lane `first` on.
  void run(int lanes, Columns& results, int first = 0);

private:
  struct Instruction {
    void (*evaluate)(double*, int, const double* const*) = nullptr;
    double* result = nullptr;
    /// Indices of `places_`.
    std::array<int, 3> operands{};
  };
  struct Input {
    int place = 0;
    int array = 0;
    std::size_t column = 0;
  };
  struct Source {
    const double* first = nullptr;
    std::size_t stride = 0;
  };

  std::vector<Instruction> instructions_;
  std::vector<Input> inputs_;
  std::vector<int> outputs_;
  /// Where each node's lanes of the current block are.
  std::vector<const double*> places_;
  std::vector<double> blocks_;
  std::array<Source, kArrayCount> sources_{};
};

} // namespace gradplan
