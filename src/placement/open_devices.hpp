#pragma once

#include "runtime/backend.hpp"

#include <mutex>
#include <optional>

namespace gradplan {

/// Remembers the devices that an agent has open, so that its successor gets the same ones, and with them
/// the kernels that they hold. It keeps none open itself.
class OpenDevices {
public:
  /// For one agent, to which it gives each device once. This must outlive it.
  OpenBackend opener();

private:
  struct Entry {
    /// Without its device.
    Backend backend;
    std::weak_ptr<Device> device;
    bool is_taken = true;
  };

  std::optional<Backend> take(DeviceKind kind, int gpu);

  std::mutex mutex_;
  std::vector<Entry> entries_;
};

} // namespace gradplan
