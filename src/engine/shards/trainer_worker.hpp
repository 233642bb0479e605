#pragma once

#include "engine/shards/device_group.hpp"
#include "engine/trainer.hpp"

namespace gradplan {

/// A follower's side of a sharded trainer.
std::unique_ptr<Worker> make_trainer_worker(ShardDevice& device);

/// What a sharded trainer asks of a follower. The fields that follow each are in trainer_worker.cpp.
enum class TrainerRequest : int { Load, Train, Evaluate, Clear, Report, Time };

/// A job's mapping is not sent: each device chooses its own.
void put_job(Message& message, const TrainingJob& job);
void put_start(Message& message, const Start& start);
/// The shard's rows of these parts.
void put_parts(Message& message, ParameterStore& store, ParameterStore::Parts parts, const Shard& shard);

/// One epoch of a job that has this device to itself.
double time_alone(const Backend& backend, const TrainingJob& job, const Start& start);

} // namespace gradplan
