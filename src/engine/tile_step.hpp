#pragma once

#include "compiler/ir/step_evaluator.hpp"
#include "runtime/cpu/host_buffer.hpp"
#include "runtime/loaded_kernel.hpp"

namespace gradplan {

/// Slots of f32 with a value for each lane, as a CPU's kernel reads and writes them.
class Tile {
public:
  Tile(int slots, int lanes) : slots_(slots), lanes_(lanes), values_(std::size_t{1} * (slots + 1) * lanes) {}

  [[nodiscard]] int slots() const { return slots_; }
  /// A slot's lanes, which those of the next slot follow.
  [[nodiscard]] float* operator[](int slot) { return &values_[std::ptrdiff_t{slot} * lanes_]; }
  [[nodiscard]] const float* operator[](int slot) const { return &values_[std::ptrdiff_t{slot} * lanes_]; }

  void set_lane(int lane, std::span<const float> values, int first = 0);
  void get_lane(int lane, std::span<float> values, int first = 0) const;

private:
  int slots_;
  int lanes_;
  HostArray<float> values_;
};

/// Takes single steps of a compiled program from a tile of states, on the calling thread. A call costs a
/// fraction of a microsecond beyond its steps, so the host can choose between any two. A copy has scratch of
/// its own.
class TileStep {
public:
  /// Parameters start at this slot of a row or a tile.
  static constexpr int kFirstParameter = kernel::kPlanHeader;

  /// Compiles for a CPU, in f32. A call takes up to `most_rows`.
  TileStep(const Backend& cpu, const Program& step, int parameters, int most_rows);
  /// Interprets a program that has no noise, in one lane. It needs no compiler.
  TileStep(const Program& step, int states, int parameters, int most_rows);
  TileStep(const TileStep& other);
  TileStep& operator=(const TileStep&) = delete;
  ~TileStep() = default;

  [[nodiscard]] int lanes() const { return plan_ ? plan_->lanes() : 1; }
  [[nodiscard]] int most_rows() const { return most_rows_; }
  /// Steps every lane under each of `count` consecutive rows of parameters. Each lane has the same noise
  /// under all.
  void run_rows(const Tile& states, const float* rows, int count, unsigned noise = 0);
  /// Steps each lane under its own parameters, which makes one row.
  void run_lanes(const Tile& states, const Tile& parameters, unsigned noise = 0);
  /// The lanes of one slot of what a row recorded, which those of the next slot follow.
  [[nodiscard]] const float* record(int row, int slot) const { return records_[row * record_size_ + slot]; }

private:
  struct Interpreter {
    Interpreter(const Program& step, std::size_t states, std::size_t parameter_count);

    Program program;
    StepEvaluator evaluator;
    std::vector<double> state;
    std::vector<double> parameters;
    std::vector<double> record;
  };

  void load();
  void interpret(const Tile& states, const float* rows, int count);

  /// It has either a plan and its kernel, or an interpreter.
  Backend cpu_;
  std::shared_ptr<const KernelPlan> plan_;
  std::unique_ptr<LoadedKernel> kernel_;
  std::unique_ptr<Interpreter> interpreter_;
  int most_rows_;
  int record_size_;
  Tile records_;
  Tile totals_;
  kernel::RolloutArguments arguments_{};
};

} // namespace gradplan
