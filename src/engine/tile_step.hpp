#pragma once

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
  TileStep(const TileStep& other);
  TileStep& operator=(const TileStep&) = delete;
  ~TileStep() = default;

  [[nodiscard]] int lanes() const { return plan_->lanes(); }
  [[nodiscard]] int most_rows() const { return most_rows_; }
  /// Steps every lane under each of `count` consecutive rows of parameters. Each lane has the same noise
  /// under all.
  void run_rows(const Tile& states, const float* rows, int count, unsigned noise = 0);
  /// Steps each lane under its own parameters, which makes one row.
  void run_lanes(const Tile& states, const Tile& parameters, unsigned noise = 0);
  /// The lanes of one slot of what a row recorded, which those of the next slot follow.
  [[nodiscard]] const float* record(int row, int slot) const {
    return records_[row * plan_->body.sizes.record + slot];
  }

private:
  TileStep(Backend cpu, std::shared_ptr<const KernelPlan> plan, int most_rows);

  Backend cpu_;
  std::shared_ptr<const KernelPlan> plan_;
  int most_rows_;
  LoadedKernel kernel_;
  Tile records_;
  Tile totals_;
  kernel::RolloutArguments arguments_{};
};

} // namespace gradplan
