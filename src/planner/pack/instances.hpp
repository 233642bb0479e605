#pragma once

#include "engine/shards/ranks.hpp"

#include <gradplan/many.hpp>

#include <atomic>

namespace gradplan {

/// As `ManyPlanner::solve` describes them.
struct Instances {
  std::size_t count = 0;
  std::function<Instance(std::size_t index)> load;
  std::function<void(InstanceResult)> on_result;
};

/// Sets `cancelled` itself if `on_result` throws.
void solve_instances(const Instances& instances, const ManyOptions& options, std::atomic<bool>& cancelled,
                     const OpenBackend& open = open_backend);

} // namespace gradplan
