#pragma once

#include "runtime/device.hpp"

#include <map>
#include <mutex>
#include <vector>

namespace gradplan {

/// Small pieces of a device's memory, with no call of its driver for each. Safe to use concurrently.
class Arena {
public:
  static constexpr std::size_t kLargestPiece = std::size_t{4} << 20;

  explicit Arena(Device& device) : device_(device) {}

  /// Not zeroed.
  void* take(std::size_t bytes);
  void give_back(void* piece, std::size_t bytes);

private:
  Device& device_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Buffer>> slabs_;
  /// Of the last slab.
  std::size_t unused_ = 0;
  /// By size, which is a power of two.
  std::map<std::size_t, std::vector<void*>> returned_;
};

} // namespace gradplan
