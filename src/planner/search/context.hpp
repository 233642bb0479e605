#pragma once

#include "core/clock.hpp"
#include "engine/shards/ranks.hpp"

#include <atomic>

namespace gradplan {

/// What a planner takes from outside. The flag and the clock must outlive it.
struct PlannerContext {
  const std::atomic<bool>& cancelled;
  OpenBackend open = open_backend;
  const Clock& clock = kWallClock;
};

} // namespace gradplan
