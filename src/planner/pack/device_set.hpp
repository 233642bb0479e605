#pragma once

#include "runtime/backend.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {

/// The devices of a pack: planners that run side by side and never communicate.
struct DeviceSet {
  /// One for each GPU, or a CPU that all share. With none, each member runs alone and places itself.
  std::vector<Backend> backends;
  int cores = 1;
  /// The most members that are under way at once.
  std::size_t slots = 1;
};

/// What a pack is expected to do.
struct PackJob {
  /// One that stands for all. It is only asked for under `Auto`, and may be missing.
  std::function<std::optional<Model>()> sample;
  std::size_t members = 1;
  /// Online, those that each member plays.
  int episodes = 1;
  /// The most that run at once on the CPU; 0 means one for each core.
  int workers = 0;
};

/// Opens the devices that the options name, or those on which the whole pack is expected to finish first.
DeviceSet choose_devices(const PackJob& job, const PlanOptions& options, const OpenBackend& open);

/// About how much memory planning a model takes. It errs high.
double likely_bytes(const Model& model, const PlanOptions& options);

} // namespace gradplan
