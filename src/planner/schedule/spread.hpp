#pragma once

#include "planner/schedule/logbook.hpp"
#include "planner/schedule/placement.hpp"

// Spreading one job over several GPUs, or over the ranks of an MPI job.
namespace gradplan {

/// Whether a planner that is made now shares its work with other processes.
bool spans_ranks();

/// `first`, leading a fleet of the other ranks, or else of the rest of `gpus`. With neither, just `first`.
Backend spread(const Backend& first, std::span<const int> gpus, const Setup& setup, const OpenBackend& open);

/// Gives unlike devices their speeds. `time_all` gives the seconds that each takes for the same work, and
/// is called only until the logbook knows them, so that later runs get the same shares.
void weigh_fleet(Fleet& fleet, Logbook& logbook, const std::function<std::vector<double>()>& time_all);

/// 0, 1, ...
std::vector<int> first_gpus(int count);

} // namespace gradplan
