#pragma once

#include "engine/training_job.hpp"

#include <optional>
#include <span>
#include <vector>

namespace gradplan {

/// The part of a batch that one device trains. Noise is keyed by numbers in the whole batch.
struct Shard {
  int first_member = 0;
  int members = 0;
  int first_sample = 0;
  int samples = 0;
};

class ShardDevice;

/// One trainer's part in a job.
struct Assignment {
  Shard shard;
  /// The members that it has rows for. The leader has them all.
  int rows = 0;
  bool by_samples = false;
  /// Whether lanes hold samples of one plan. The leader chooses for all, so that their rows are alike.
  std::optional<bool> shared_plan = std::nullopt;
  /// Its place among the devices that have a shard; null if it trains alone.
  ShardDevice* device = nullptr;
  int devices = 1;
};

struct Division {
  /// Whether each shard has some samples of every member, rather than members of its own.
  bool by_samples = false;
  /// For the first so many devices. None is empty.
  std::vector<Shard> shards;
};

/// Shares a batch out in proportion to the devices' speeds. Whole members need no communication, so samples
/// are split only where members would leave a device idle for long.
Division divide_batch(int members, int samples, bool may_split_samples, std::span<const double> speeds);
/// `may_split_plans` says whether the devices can share the samples of one plan.
Division divide_job(const TrainingJob& job, bool may_split_plans, std::span<const double> speeds);

} // namespace gradplan
