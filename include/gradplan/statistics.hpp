#pragma once

#include <gradplan/execution.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gradplan {

/// What one device got of the batch: `plans` times `samples` rollouts of each epoch.
struct DeviceShare {
  DeviceKind device = DeviceKind::Cpu;
  /// The processor's or the card's.
  std::string name;
  /// CUDA's number for a card.
  std::optional<int> gpu;
  /// Its process, under MPI.
  int rank = 0;
  int plans = 0;
  int samples = 0;
  /// Where online episodes were shared out, each with the whole batch: how many it played.
  int episodes = 0;
};

/// Why a budget ended, from the best outcome to the worst.
enum class Status {
  Converged,   ///< The result meets the conditions of an optimum, and no better one is expected.
  Stalled,     ///< The search had stopped gaining. There may be a better result.
  Budget,      ///< The epochs or the time were spent. With no budget, that is the cap.
  Interrupted, ///< It was cancelled.
};

/// What a planner has done so far.
struct PlanStatistics {
  /// Where training runs; never `Auto`.
  DeviceKind device = DeviceKind::Cpu;
  /// The batch, over all devices together.
  int plans = 0;
  int samples = 0;
  /// Epochs run for the offline plan, or summed over the decisions of the latest episode.
  std::int64_t epochs = 0;
  double compile_seconds = 0;
  double optimize_seconds = 0;
  double evaluate_seconds = 0;
  /// The steps of all rollouts that were trained on in `optimize_seconds`, over all devices.
  std::int64_t rollout_steps = 0;
  /// One for each device. One that got nothing has no plans and no samples.
  std::vector<DeviceShare> shares = {};
  /// The steps that planning simulated in the exact model, to rank, compare and try local moves.
  std::int64_t evaluated_steps = 0;
  /// Of the offline result, or of the latest episode's decision with the worst status.
  Status status = Status::Budget;
  /// What found it: `gradient`, `local-search`, `interior-point`, `linear-program`, `mixed-integer-program`,
  /// `l-bfgs`, `beam-search`, `feedback-gradient`, `graph-search`, `learned-value`, or `start` if nothing
  /// improved on where it began.
  std::string method = {};
  /// If it has converged: its estimated distance from that optimum, as a share of the return.
  std::optional<double> residual = {};
  /// What the kernels compute in; never `Auto`.
  Precision precision = Precision::F32;
};

} // namespace gradplan
