#include "placement/open_devices.hpp"

#include "engine/shards/ranks.hpp"

namespace gradplan {

OpenBackend OpenDevices::opener() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.device.expired(); });
  for (Entry& entry : entries_) {
    entry.is_taken = false;
  }
  return [this](DeviceKind kind, const Execution& execution) {
    const std::vector<int> gpus = kind == DeviceKind::Gpu ? named_gpus(execution) : std::vector<int>();
    if (std::optional<Backend> open = take(kind, gpus.empty() ? 0 : gpus.front())) {
      return *open;
    }
    Backend backend = open_backend(kind, execution);
    const std::lock_guard lock(mutex_);
    entries_.push_back({backend, backend.device});
    entries_.back().backend.device.reset();
    return backend;
  };
}

std::optional<Backend> OpenDevices::take(DeviceKind kind, int gpu) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    Backend backend = entry.backend;
    backend.device = entry.device.lock();
    if (backend.device && !entry.is_taken && backend.kind == kind && backend.gpu == gpu) {
      entry.is_taken = true;
      return backend;
    }
  }
  return std::nullopt;
}

} // namespace gradplan
