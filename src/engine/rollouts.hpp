#pragma once

#include "kernel/round_arguments.hpp"
#include "runtime/loaded_kernel.hpp"

#include <array>

namespace gradplan {

struct RolloutOptions {
  /// About how many rollouts run at a time, which decides the mapping.
  int batch = 1;
  /// If above 0, runs also compute gradients, over at most this many steps.
  int gradient_horizon = 0;
  std::optional<Mapping> mapping = std::nullopt;
  /// Whether the gradients are those of the record, weighted by each request's seeds, and not of the return.
  bool seeded = false;
};

/// `count` rows, each run on `samples` draws of noise. A row has its own actions, and may have its own start.
struct RolloutRequest {
  /// The encoded state that all rows start from, unless `starts` has one for each. Lanes then hold rows,
  /// so many rows with few samples fill them best.
  std::span<const double> start = {};
  const TiledArray* starts = nullptr;
  /// Or else the starts of each row's samples, which go round them, from this tile on. They are whole tiles
  /// of the kernel's lanes, on its device.
  const TiledArray* sample_starts = nullptr;
  unsigned first_start_tile = 0;
  /// A row has `kernel::kPlanHeader` slots and then each step's parameters. Null if the program has none.
  const TiledArray* actions = nullptr;
  /// The slots from one step to the next; 0 repeats the first step.
  int step_slots = 0;
  int count = 1;
  int samples = 1;
  int horizon = 1;
  double discount = 1;
  /// These key the noise.
  unsigned seed = 0;
  unsigned epoch = 0;
  unsigned first_sample = 0;
  /// Whether all rows draw the same noise, as a comparison wants, or each its own.
  bool common_noise = true;
  /// How often a step is drawn again while its action is illegal.
  int redraws = 0;
  kernel::Recording recording = kernel::Recording::None;
  /// Laid out as `kernel::RolloutArguments::seeds`, in the kernel's lanes. It needs `starts` and one sample.
  const TiledArray* seeds = nullptr;
  std::array<double, kernel::kSettingCount> settings = {};
};

/// Runs a step program over a horizon, in batches.
class Rollouts {
public:
  /// Prepares the source. The program's graph must outlive this.
  Rollouts(const Backend& backend, const Program& step, int parameters, const RolloutOptions& options);

  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  /// Compiles, if that has not been done.
  void load();
  /// Allocates now what the returns of this many rows and samples need.
  void reserve(int count, int samples, bool has_sample_starts = false);
  void run(const RolloutRequest& request);

  // The rest is of the last run.
  [[nodiscard]] double total(int row, int sample, kernel::Result result) const;
  [[nodiscard]] const TiledArray& totals() const { return totals_; }
  /// Whether the lanes of their tiles are rows, rather than samples of one.
  [[nodiscard]] bool is_across_rows() const { return across_rows_; }
  /// What the program recorded at a step up to the rollout's end; see `RecordLayout`.
  void read_record(int row, int sample, int step, std::span<double> record) const;
  /// The gradient of a rollout's discounted return by one step's parameters.
  void read_action_gradient(int row, int sample, int step, std::span<double> gradient) const;
  /// The same for all steps of all rows, one row after another, where each has its own start and one sample.
  void read_action_gradients(std::span<double> gradients) const;
  /// The same by the encoded start state. It is zero for states that are not real.
  void read_start_gradient(int row, int sample, std::span<double> gradient) const;

private:
  void map_to(const Mapping& mapping, int parameters);
  [[nodiscard]] int result_row(int row, int sample) const;
  /// `rows`, or a copy in `spare` if the kernel cannot read them where they are.
  const TiledArray* readable(const TiledArray* rows, bool needs_own_lanes, TiledArray& spare);

  Backend backend_;
  int gradient_horizon_;
  Sweeps sweeps_;
  KernelPlan plan_;
  /// For each row of the backward sweep's states, its slot in the encoded state, or -1.
  std::vector<int> adjoint_slots_;
  std::optional<LoadedKernel> kernel_;
  TiledArray totals_;
  TiledArray record_;
  TiledArray gradients_;
  TiledArray copied_actions_;
  TiledArray copied_starts_;
  std::vector<double> row_;
  RolloutRequest last_;
  /// Whether lanes hold different rows, or different samples of one.
  bool across_rows_ = false;
};

} // namespace gradplan
