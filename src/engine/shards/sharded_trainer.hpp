#pragma once

#include "engine/shards/device_group.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// Decorates a trainer on each device of a group, and behaves as one that trains alone.
std::unique_ptr<Trainer> make_sharded_trainer(const Devices& devices, TrainingJob job);
/// A follower's side of that.
std::unique_ptr<Worker> make_trainer_worker(ShardDevice& device);

/// Devices of this process, with a thread for each but the first.
Devices group_of(const std::vector<Backend>& backends, DeviceGroup::Warn warn);
/// The seconds that each device of a group takes, alone, for an epoch of an even share of a job.
std::vector<double> time_devices(const std::shared_ptr<DeviceGroup>& group, TrainingJob job,
                                 const Start& start);

} // namespace gradplan
