#include "planner/schedule/spread.hpp"

#include "runtime/shards/fleet.hpp"
#include "runtime/shards/ranks.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

bool spans_ranks() {
  return Ranks::of_process != nullptr && Ranks::of_process->are_free();
}

Backend spread(const Backend& first, std::span<const int> gpus, const Setup& setup, const OpenBackend& open) {
  const Execution& execution = setup.options.execution;
  if (spans_ranks()) {
    Ranks& ranks = *Ranks::of_process;
    auto fleet = std::make_shared<Fleet>(ranks.enlist(first.kind, execution), first, execution.on_warning);
    ranks.fleet = fleet;
    return Fleet::backend_of(std::move(fleet));
  }
  if (gpus.size() < 2 || Ranks::of_process != nullptr) {
    return first;
  }
  std::vector<Backend> backends{first};
  for (const int gpu : gpus.subspan(1)) {
    backends.push_back(open(DeviceKind::Gpu, on_gpu(execution, gpu)));
  }
  return Fleet::backend_of(std::make_shared<Fleet>(backends, execution.on_warning));
}

void weigh_fleet(Fleet& fleet, Logbook& logbook, const std::function<std::vector<double>()>& time_all) {
  const std::vector<std::string>& models = fleet.models();
  if (std::ranges::count(models, models.front()) == fleet.size()) {
    return;
  }
  const auto known = [&](const std::string& model) { return logbook.share_seconds(model, fleet.size()); };
  const bool is_new =
      !std::ranges::all_of(models, [&](const auto& model) { return known(model).has_value(); });
  const std::vector<double> timed = is_new ? time_all() : std::vector<double>();
  for (int member = 0; member < fleet.size(); ++member) {
    const std::string& model = models[member];
    // Like devices get like shares.
    const double seconds =
        is_new ? timed[std::ranges::find(models, model) - models.begin()] : known(model).value_or(1);
    if (is_new) {
      logbook.record_share_seconds(model, fleet.size(), seconds);
    }
    fleet.speeds[member] = 1 / std::max(seconds, 1e-9);
  }
}

std::vector<int> first_gpus(int count) {
  std::vector<int> gpus(count);
  std::iota(gpus.begin(), gpus.end(), 0);
  return gpus;
}

std::vector<DeviceShare> device_shares(const Backend& backend, const Setup& setup) {
  const bool tied = setup.options.mode == Mode::Hindsight;
  std::vector<DeviceShare> shares{share_of(backend)};
  std::vector<Shard> shards{{0, setup.plans, 0, setup.samples}};
  if (backend.fleet) {
    shares = backend.fleet->devices();
    shards = setup.is_network() ? backend.fleet->divide_samples(setup.plans, setup.samples)
                                : backend.fleet->divide(setup.plans, setup.samples, !tied).shards;
  }
  for (std::size_t member = 0; member < shards.size(); ++member) {
    // Scenarios train as plans, but are samples of one decision.
    shares[member].plans = tied ? shards[member].samples : shards[member].plans;
    shares[member].samples = tied ? shards[member].plans : shards[member].samples;
  }
  return shares;
}

} // namespace gradplan
