#include "placement/sharding.hpp"

#include "core/map_to_vector.hpp"
#include "engine/shards/ranks.hpp"
#include "engine/shards/sharded_trainer.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

bool spans_ranks(const Execution& execution) {
  return execution.ranks != nullptr && execution.ranks->are_free();
}

Devices open_group(const Backend& first, std::span<const int> gpus, const Execution& execution,
                   const OpenBackend& open) {
  if (spans_ranks(execution)) {
    return {first, std::make_shared<DeviceGroup>(execution.ranks->connect(first.kind, execution), first,
                                                 execution.on_warning)};
  }
  if (gpus.size() < 2 || execution.ranks != nullptr) {
    return {first};
  }
  std::vector<Backend> backends{first};
  for (const int gpu : gpus.subspan(1)) {
    backends.push_back(open(DeviceKind::Gpu, on_gpu(execution, gpu)));
  }
  return group_of(backends, execution.on_warning);
}

void set_speeds(DeviceGroup& group, TimingCache& cache,
                const std::function<std::vector<double>()>& time_all) {
  const std::vector<std::string>& models = group.models();
  if (std::ranges::count(models, models.front()) == group.size()) {
    return;
  }
  const auto known = [&](const std::string& model) {
    return cache.share_seconds(model, group.size()).value_or(0);
  };
  const bool is_known = std::ranges::all_of(models, known);
  const std::vector<double> seconds = is_known ? map_to_vector(models, known) : time_all();
  for (int rank = 0; rank < group.size(); ++rank) {
    // Like devices get like shares.
    const double own = std::max(seconds[std::ranges::find(models, models[rank]) - models.begin()], 1e-9);
    group.speeds[rank] = 1 / own;
    if (!is_known) {
      cache.record_share_seconds(models[rank], group.size(), own);
    }
  }
}

std::vector<int> first_gpus(int count) {
  std::vector<int> gpus(count);
  std::iota(gpus.begin(), gpus.end(), 0);
  return gpus;
}

} // namespace gradplan
