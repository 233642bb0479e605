#pragma once

#include <limits>
#include <span>
#include <vector>

namespace gradplan {

enum class Schedule {
  Cpu,
  Gpu,
  Split, ///< Training on the GPU; evaluation and selection on the CPU.
};

/// Seconds, at the full look-ahead.
struct Cost {
  double epoch = 0;
  /// What lies between two stretches of epochs: evaluation, selection, local moves and their transfers.
  double round = 0;

  [[nodiscard]] Cost times(double factor) const { return {factor * epoch, factor * round}; }
  bool operator==(const Cost&) const = default;
};

struct Candidate {
  Schedule schedule = Schedule::Cpu;
  Cost cost;
  /// Start-up and compilation that are still to be paid.
  double setup_seconds = 0;
  /// How many GPUs train, unless the CPU does.
  int gpus = 1;
};

/// What a job is expected to do.
struct Workload {
  int decisions = 1;
  /// The mean look-ahead of a decision, as a share of the full one.
  double horizon_share = 1;
  /// A decision ends at whichever comes first. At least one is finite.
  double epochs = std::numeric_limits<double>::infinity();
  double seconds = std::numeric_limits<double>::infinity();
  double round_epochs = 1;
};

/// How long each candidate takes over the same epochs. Under a time limit those are the epochs that the
/// first candidate fits in, so another wins only if its pace makes up for its start.
std::vector<double> expected_seconds(const Workload& workload, std::span<const Candidate> candidates);
/// The quickest of at least one. The earlier wins a tie.
const Candidate& quickest(const Workload& workload, std::span<const Candidate> candidates);

} // namespace gradplan
