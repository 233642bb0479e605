#pragma once

#include <span>
#include <vector>

namespace gradplan {

/// The part of a batch that one device trains. Noise is keyed by numbers in the whole batch.
struct Shard {
  int first_plan = 0;
  int plans = 0;
  int first_sample = 0;
  int samples = 0;
};

class FleetMember;

/// One trainer's part in a job.
struct Posting {
  Shard shard;
  /// The same for all, so that their rows are alike.
  bool shared_plan = false;
  bool by_samples = false;
  /// Null if it trains alone.
  FleetMember* member = nullptr;
  int members = 1;
};

struct Division {
  /// Whether each shard has some samples of every plan, rather than plans of its own.
  bool by_samples = false;
  /// For the first so many devices. None is empty.
  std::vector<Shard> shards;
};

/// Shares a batch out in proportion to the devices' speeds. Whole plans need no communication, so samples
/// are split only where plans would leave a device idle for long.
Division divide_batch(int plans, int samples, bool may_split_samples, std::span<const double> speeds);

} // namespace gradplan
