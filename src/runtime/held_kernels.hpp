#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace gradplan {

class Device;
class Kernel;

/// The kernels of one device that are in use, by source. Safe to use concurrently.
class HeldKernels {
public:
  /// Concurrent requests for one source share a single `Device::load`.
  std::shared_ptr<Kernel> find_or_load(const std::string& source, Device& device);
  [[nodiscard]] bool contains(const std::string& source) const;
  /// From now on, keeps the `count` most recently loaded kernels even when nothing uses them.
  void keep(std::size_t count);

private:
  struct Entry {
    std::mutex loading;
    std::weak_ptr<Kernel> kernel;
  };

  /// Guards all but `Entry::loading`, and is never held during a load.
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  std::deque<std::shared_ptr<Kernel>> kept_;
  std::size_t most_kept_ = 0;
};

} // namespace gradplan
