#pragma once

#include <gradplan/planner.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gradplan {

struct ProfileOptions {
  /// The job. A named device is the only one timed. Epochs use RMSProp at 0.01 unless told otherwise, and
  /// the budget only says how much work the schedules are compared over.
  PlanOptions plan = {};
  /// How long each steady-state figure is sampled for.
  double sample_seconds = 0.3;
  /// Times whole epochs only: no kernels, rounds, transfers, schedules or sweep.
  bool quick = false;
  /// Whether to time other batch sizes too. On a GPU each may need a kernel of its own.
  bool sweep = true;
  /// Whether to keep the step programs and the generated source.
  bool listings = false;
};

/// Seconds, over repeats.
struct Timing {
  double median = 0;
  double p10 = 0;
  double p90 = 0;
  int repeats = 0;
};

/// The rounds of a real search on one device, with the optimizer and the methods that planning would use.
struct RoundProfile {
  int rounds = 0;
  /// Means over the rounds. `seconds` is a whole one, and so also has what belongs to no part.
  double epochs = 0;
  double seconds = 0;
  double training_seconds = 0;
  double evaluation_seconds = 0;
  double comparison_seconds = 0;
  double selection_seconds = 0;
  double local_move_seconds = 0;
  /// Of training, evaluation, comparison and local moves together.
  double rollout_steps_per_second = 0;
  /// The training kernel's rate at a batch that fills the device, and the rounds' rate as a share of that.
  int filling_batch = 0;
  double filling_steps_per_second = 0;
  double device_share = 0;
};

struct DeviceProfile {
  std::string name;
  /// How rollouts lie on it, in words.
  std::string mapping;
  /// One-off costs. Compiling includes generating the source and allocating.
  double context_seconds = 0;
  double compile_seconds = 0;
  double first_run_seconds = 0;
  bool was_cached = false;
  /// One epoch of the whole batch over the full look-ahead, in steady state.
  Timing epoch;
  int epochs_per_launch = 1;
  double rollout_steps_per_second = 0;
  /// The batch that planning has on this device.
  int plans = 0;
  int samples = 0;
  std::optional<RoundProfile> round = {};
};

/// One of several cards, each timed on the whole batch.
struct GpuProfile {
  /// CUDA's number.
  int gpu = 0;
  std::string name;
  Timing epoch;
  double rollout_steps_per_second = 0;
  /// The part of the batch that it would get, from 0 to 1.
  double share = 0;
};

/// What the cost model expects of an epoch on so many cards like the first. It is not measured.
struct GpuPrediction {
  int gpus = 0;
  double epoch_seconds = 0;
};

struct KernelProfile {
  std::string name;
  /// What the times are for: an `epoch`, a `round`, a `move` or a `step`.
  std::string per;
  std::optional<double> cpu_seconds;
  std::optional<double> gpu_seconds;
  DeviceKind placed = DeviceKind::Cpu;
  std::string reason;
};

struct TransferProfile {
  std::string name;
  std::int64_t bytes = 0;
  double seconds = 0;
};

/// A placement of all the kernels: `cpu`, `gpu`, `split`, which trains on the GPU and evaluates on the CPU,
/// or `gpus`, which shares the training over all that were timed.
struct ScheduleProfile {
  std::string name;
  double setup_seconds = 0;
  double epoch_seconds = 0;
  double round_seconds = 0;
  /// For the whole job, with its kernels cached. Where the batches differ, for the CPU's rollouts.
  double expected_seconds = 0;
  bool chosen = false;
};

/// A line of RDDL and its share of an epoch's arithmetic, estimated by counting operations.
struct CostlyLine {
  std::string file;
  int line = 0;
  std::string text;
  double share = 0;
};

/// An epoch's time at one batch size; nothing for a device where that was not measured.
struct SweepPoint {
  int batch = 0;
  std::optional<Timing> cpu;
  std::optional<Timing> gpu;
};

/// Something that the profiler did, in seconds from its start.
struct TraceEvent {
  std::string name;
  DeviceKind device = DeviceKind::Cpu;
  double start = 0;
  double seconds = 0;
};

struct Listing {
  std::string name;
  std::string text;
};

struct Profile {
  PolicyKind policy = PolicyKind::Plan;
  /// Or networks. This is the CPU's batch if that was timed, and otherwise the GPU's.
  int plans = 0;
  int samples = 0;
  int horizon = 0;
  std::optional<DeviceProfile> cpu;
  /// The first of `gpus`, which are those named, or else all that are visible.
  std::optional<DeviceProfile> gpu;
  std::vector<GpuProfile> gpus;
  std::vector<GpuPrediction> predictions;
  std::vector<KernelProfile> kernels;
  std::vector<TransferProfile> transfers;
  std::vector<ScheduleProfile> schedules;
  std::vector<CostlyLine> lines;
  std::vector<SweepPoint> sweep;
  /// The swept batch from which the GPU's epoch is always the quicker.
  std::optional<int> gpu_wins_from;
  /// Why a device was left out, and which comparisons the spread makes meaningless.
  std::vector<std::string> warnings;
  std::vector<TraceEvent> trace;
  std::vector<Listing> listings;
};

/// Times a job's kernels on the CPU and the GPU.
Profile profile(const Model& model, const ProfileOptions& options = {});

} // namespace gradplan
