#pragma once

#include "runtime/device.hpp"

#include <functional>

namespace gradplan {

/// One rank of a group of GPUs that sum through NCCL, for one thread.
class NcclGroup {
public:
  /// One rank makes it, and gives it to all.
  static std::string new_id(const Device& device);
  /// Starts to join and to try a sum, on a thread of its own, since NCCL waits for ever for a rank that has
  /// failed. The ranks' cards must differ.
  static std::unique_ptr<NcclGroup> join(Device& device, const std::string& id, int rank, int ranks);

  virtual ~NcclGroup() = default;

  /// Waits a moment at most. Throws if joining failed.
  [[nodiscard]] virtual bool has_joined() = 0;
  /// An all-reduce in place, after the work on the device's stream. It waits for the result, or until
  /// `is_abandoned`, and then returns false. Throws if a link breaks.
  virtual bool sum(void* address, std::size_t count, bool f64, const std::function<bool()>& is_abandoned) = 0;
  /// Makes the destructor stop what is under way, and not wait for the other ranks.
  virtual void abort() noexcept = 0;
};

/// The same for one card in every process, whatever number each gives it. Empty for any other device.
std::string card_identity(const Device& device);
/// Why NCCL cannot be loaded, or nothing if it can.
std::string why_no_nccl();

} // namespace gradplan
