#pragma once

#include "compiler/ir/program.hpp"

#include <span>
#include <vector>

namespace gradplan {

/// The rows of a node whose operands are constants, or one value if all rows have it.
std::vector<double> evaluate_constant(const Node& node);

/// Runs a step program in f64, a node at a time. It needs no compiler and, once built, allocates nothing.
class StepEvaluator {
public:
  explicit StepEvaluator(Program program);

  /// Starts the states from an encoded state.
  void start(const double* encoded);
  /// Where an array's inputs are read from. It must stay valid until `run`.
  void bind(Array array, const double* data) { inputs_[static_cast<int>(array)] = data; }
  /// `rows`, if given, take the place of the rows of `replaced`.
  void run(Value replaced = {}, std::span<const double> rows = {});
  /// Copies one array's outputs.
  void write(Array array, double* to) const;
  /// Makes the next states current.
  void commit();
  /// Copies the states out and back in.
  void save(double* to) const;
  void restore(const double* from);

  /// A row of a node, after `run`.
  [[nodiscard]] double at(Value node, int row = 0) const;

private:
  struct Instruction {
    Value node;
    std::vector<double> rows;
    /// A gather's or a reduction's map, written out.
    std::vector<int> targets;
    std::array<const double*, 3> operands{};
    std::array<int, 3> steps{};
    /// Where a carried input lies in `state_`.
    int state_offset = -1;
  };

  Program program_;
  std::vector<Instruction> instructions_;
  std::vector<int> position_;
  std::vector<double> state_;
  std::array<const double*, kArrayCount> inputs_{};
};

} // namespace gradplan
