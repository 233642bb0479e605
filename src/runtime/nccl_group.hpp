#pragma once

#include "runtime/device.hpp"

namespace gradplan {

/// One rank of a group of GPUs that sum through NCCL, for one thread.
class NcclGroup {
public:
  /// One rank makes it, and gives it to all.
  static std::string new_id(const Device& device);
  /// Waits until all ranks have joined. Their cards must differ.
  static std::unique_ptr<NcclGroup> join(const Device& device, const std::string& id, int rank, int ranks);

  virtual ~NcclGroup() = default;

  /// An all-reduce in place, on the device's stream.
  virtual void enqueue_sum(void* address, std::size_t count, bool f64) = 0;
  /// Makes the destructor not wait for the other ranks.
  virtual void abort() noexcept = 0;
};

/// The same for one card in every process, whatever number each gives it. Empty for any other device.
std::string card_identity(const Device& device);
/// Why NCCL cannot be loaded, or nothing if it can.
std::string why_no_nccl();

} // namespace gradplan
