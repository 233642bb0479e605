#include "planner/profile/device_bench.hpp"

#include <algorithm>

namespace gradplan {

std::unique_ptr<DeviceBench> DeviceBench::measure(const Task& task, const Setup& setup,
                                                  const std::function<Backend()>& open,
                                                  const Sampler& sampler) {
  std::unique_ptr<DeviceBench> made =
      (setup.is_network() ? make_network_bench : make_plan_bench)(task, setup, sampler);
  DeviceBench& bench = *made;
  DeviceProfile& profile = bench.profile_;
  profile.context_seconds = bench.sampler_.once("context", [&] { bench.backend_ = open(); });
  profile.compile_seconds = bench.sampler_.once("compile", [&] {
    bench.prepare();
    profile.was_cached = bench.backend_.device->is_cached(bench.training().source);
    bench.load();
  });
  profile.name = bench.backend_.device->info().name;
  profile.mapping = bench.describe_mapping();
  bench.fill_for_timing();
  profile.first_run_seconds = bench.sampler_.once("first run", [&] { bench.train(bench.epoch_++, 1); });
  profile.epoch = bench.time_epochs("epochs", &profile.epochs_per_launch);
  profile.rollout_steps_per_second =
      1.0 * setup.plans * setup.samples * setup.look_ahead / profile.epoch.median;
  return made;
}

std::string DeviceBench::describe_teams(const char* lanes) const {
  const Mapping& mapping = training().body.mapping;
  const std::string tile = std::to_string(mapping.lanes) + ' ' + lanes;
  const int threads = backend_.device->info().processors;
  if (mapping.gpu) {
    return tile + " x " + std::to_string(mapping.workers) + " threads a " + (mapping.grid ? "grid" : "block");
  }
  return tile + " a vector, " + (threads > 1 ? "up to " + std::to_string(threads) + " threads" : "1 thread");
}

Timing DeviceBench::time_epochs(const std::string& name, int* count) {
  const auto run = [&](int epochs) {
    train(epoch_, epochs);
    epoch_ += epochs;
  };
  return sampler_.steady(name, run, count);
}

std::vector<EpochPhase> DeviceBench::differences(std::vector<EpochPhase> ends) const {
  ends.push_back({"update", profile_.epoch.median});
  for (std::size_t phase = ends.size() - 1; phase > 0; --phase) {
    ends[phase - 1].seconds = std::min(ends[phase - 1].seconds, ends[phase].seconds);
    ends[phase].seconds -= ends[phase - 1].seconds;
  }
  return ends;
}

std::vector<TransferProfile> DeviceBench::transfers() {
  const std::int64_t state = std::max(task_.dynamics().state_encoding.size(), 1);
  std::vector<TransferProfile> result;
  for (const auto& [name, values] : {trained(), {"state", state}}) {
    std::vector<char> host(values * backend_.scalar_bytes());
    const std::unique_ptr<Buffer> buffer = backend_.device->allocate(host.size());
    const auto time = [&](const std::string& label, const std::function<void()>& copy) {
      result.push_back({label, std::ssize(host), sampler_.median(label, copy)});
    };
    time(std::string(name) + " to the GPU", [&] { buffer->upload(host.data(), host.size()); });
    time(std::string(name) + " from the GPU", [&] { buffer->download(host.data(), host.size()); });
  }
  return result;
}

} // namespace gradplan
