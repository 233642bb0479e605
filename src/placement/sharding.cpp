#include "placement/sharding.hpp"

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
  const auto known = [&](const std::string& model) { return cache.share_seconds(model, group.size()); };
  const bool is_new =
      !std::ranges::all_of(models, [&](const auto& model) { return known(model).has_value(); });
  const std::vector<double> timed = is_new ? time_all() : std::vector<double>();
  for (int member = 0; member < group.size(); ++member) {
    const std::string& model = models[member];
    // Like devices get like shares.
    const double seconds =
        is_new ? timed[std::ranges::find(models, model) - models.begin()] : known(model).value_or(1);
    if (is_new) {
      cache.record_share_seconds(model, group.size(), seconds);
    }
    group.speeds[member] = 1 / std::max(seconds, 1e-9);
  }
}

std::vector<int> first_gpus(int count) {
  std::vector<int> gpus(count);
  std::iota(gpus.begin(), gpus.end(), 0);
  return gpus;
}

} // namespace gradplan
