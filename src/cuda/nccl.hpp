#pragma once

#include "cuda/session.hpp"
#include "runtime/device.hpp"

namespace gradplan::cuda {

struct OpaqueCommunicator;

/// The same for one card in every process, whatever number each gives it. Empty for any other device.
std::string card_identity(const Device& device);
/// Why NCCL cannot be loaded, or nothing if it can.
std::string why_no_nccl();

/// One rank of an NCCL communicator, for one thread.
class Communicator {
public:
  /// One rank makes it, and gives it to all.
  static std::string new_id(const Device& device);

  /// Waits until all ranks have joined. Their cards must differ.
  Communicator(const Device& device, const std::string& id, int rank, int ranks);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  /// An all-reduce in place, on the device's stream.
  void enqueue_sum(void* address, std::size_t count, bool f64);
  /// Ends it without waiting for the other ranks.
  void abort() noexcept { aborts_ = true; }

private:
  std::shared_ptr<const Session> session_;
  OpaqueCommunicator* handle_ = nullptr;
  bool aborts_ = false;
};

} // namespace gradplan::cuda
