#pragma once

#include "compiler/ir/map_runs.hpp"
#include "compiler/ir/program.hpp"

#include <span>
#include <vector>

namespace gradplan {

/// The rows of a node whose operands are constants, or one value if all rows have it.
std::vector<double> evaluate_constant(const Node& node);

/// Runs a step program in f64, a node at a time. It needs no compiler and, once built, allocates nothing.
/// Large nodes that follow each other take turns on a block of rows, which stays in the cache.
class StepEvaluator {
public:
  /// The nodes that `at` can read and `run` can replace. The others may hold only a block of their rows.
  enum class Keep : std::uint8_t { AllNodes, Roots };

  explicit StepEvaluator(Program program, Keep keep = Keep::AllNodes);

  /// Starts the states from an encoded state.
  void start(const double* encoded);
  /// Where an array's inputs are read from. It must stay valid until `run`.
  void bind(Array array, const double* data) { inputs_[static_cast<int>(array)] = data; }
  /// `rows`, if given, take the place of the rows of `replaced`.
  void run(Value replaced = {}, std::span<const double> rows = {});
  /// The same with each node rounded to f32, much as a kernel would compute it.
  void run_rounded();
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
    const Operation* info = nullptr;
    /// The rows that it goes through, which for a reduction are its terms.
    int count = 0;
    MapRuns runs;
    double* rows = nullptr;
    std::array<const double*, 3> operands{};
    /// 1 where all rows are held, and 0 where each block begins at the same address.
    int advance = 1;
    std::array<int, 3> operand_advances{};
    /// Where a carried input lies in `state_`.
    int state_offset = -1;
  };

  /// Instructions that all do one block before any does the next.
  struct Stage {
    std::vector<Instruction> instructions;
    int count = 0;
  };

  std::vector<int> divide_into_stages(const std::vector<Value>& nodes);
  void allocate(const std::vector<Value>& nodes, const std::vector<int>& stage_of, Keep keep);
  void run_block(const Instruction& instruction, int first) const;
  [[nodiscard]] const std::vector<double>& rows_of(Value node) const;
  void copy_rows(Value node, double* to) const;

  Program program_;
  std::vector<Stage> stages_;
  /// By id. Constants with a value for each row are read where they are.
  std::vector<std::vector<double>> rows_;
  std::vector<double> state_;
  std::array<const double*, kArrayCount> inputs_{};
};

} // namespace gradplan
