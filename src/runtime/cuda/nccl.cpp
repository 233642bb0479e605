#include "core/trace_range.hpp"
#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/toolkit.hpp"
#include "runtime/nccl_group.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <typeinfo>

namespace gradplan {
namespace {

using namespace cuda;

/// The part of nccl.h that we use, which has not changed since NCCL 2.4. Each call returns 0 on success.
struct Nccl {
  using Handle = struct OpaqueCommunicator*;
  struct Id {
    std::array<char, 128> bytes;
  };
  enum class Type : int { Float = 7, Double = 8 };
  enum class Reduction : int { Sum = 0 };

  void check(int result, const char* action) const {
    if (result != 0) {
      throw Error(Error::Kind::Resource, std::string("NCCL cannot ") + action + ": " + error_string(result));
    }
  }

  const char* (*error_string)(int result);
  int (*unique_id)(Id*);
  int (*join)(Handle*, int ranks, Id, int rank);
  int (*all_reduce)(const void* from, void* to, std::size_t count, Type, Reduction, Handle, cuda::Stream);
  int (*destroy)(Handle);
  int (*abort)(Handle);
};

Nccl load_nccl() {
  Nccl nccl{};
  const auto bind = [&](const SharedLibrary& code, const std::string& /*folder*/) {
    code.bind(nccl.error_string, "ncclGetErrorString");
    code.bind(nccl.unique_id, "ncclGetUniqueId");
    code.bind(nccl.join, "ncclCommInitRank");
    code.bind(nccl.all_reduce, "ncclAllReduce");
    code.bind(nccl.destroy, "ncclCommDestroy");
    code.bind(nccl.abort, "ncclCommAbort");
  };
  if (!load_from_toolkit({"libnccl.so.2"}, bind)) {
    throw Error(Error::Kind::Resource, "NCCL (libnccl.so.2) was not found");
  }
  return nccl;
}

const Nccl& nccl() {
  static const Nccl library = load_nccl();
  return library;
}

class Communicator final : public NcclGroup {
public:
  Communicator(const Device& device, const std::string& id, int rank, int ranks)
      : session_(session_of(device)) {
    const TraceRange range("start NCCL");
    Nccl::Id unique{};
    id.copy(unique.bytes.data(), unique.bytes.size());
    // NCCL takes its card from the current context.
    const Session::Scope scope(*session_);
    nccl().check(nccl().join(&handle_, ranks, unique, rank), "join the GPUs");
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  ~Communicator() override { session_->dispose(aborts_ ? nccl().abort : nccl().destroy, handle_); }

  void enqueue_sum(void* address, std::size_t count, bool f64) override {
    const Session::Scope scope(*session_);
    nccl().check(nccl().all_reduce(address, address, count, f64 ? Nccl::Type::Double : Nccl::Type::Float,
                                   Nccl::Reduction::Sum, handle_, session_->stream()),
                 "sum the gradients");
  }

  void abort() noexcept override { aborts_ = true; }

private:
  std::shared_ptr<const Session> session_;
  Nccl::Handle handle_ = nullptr;
  bool aborts_ = false;
};

} // namespace

std::string card_identity(const Device& device) {
  try {
    return session_of(device)->uuid();
  } catch (const std::bad_cast&) {
    return {};
  }
}

std::string why_no_nccl() {
  try {
    nccl();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::string NcclGroup::new_id(const Device& device) {
  const Session::Scope scope(*session_of(device));
  Nccl::Id id{};
  nccl().check(nccl().unique_id(&id), "start");
  return {id.bytes.begin(), id.bytes.end()};
}

std::unique_ptr<NcclGroup> NcclGroup::join(const Device& device, const std::string& id, int rank, int ranks) {
  return std::make_unique<Communicator>(device, id, rank, ranks);
}

} // namespace gradplan
