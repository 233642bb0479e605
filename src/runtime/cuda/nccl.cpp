#include "core/thread.hpp"
#include "core/trace_range.hpp"
#include "runtime/cuda/gpu_device.hpp"
#include "runtime/cuda/toolkit.hpp"
#include "runtime/nccl_group.hpp"

#include <gradplan/error.hpp>

#include <array>
#include <atomic>
#include <future>
#include <thread>
#include <typeinfo>
#include <utility>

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
  int (*async_error)(Handle, int* result);
  int (*destroy)(Handle);
  int (*abort)(Handle);
};

Nccl load_nccl() {
  Nccl nccl{};
  const auto bind = [&](const SharedLibrary& code) {
    code.bind(nccl.error_string, "ncclGetErrorString");
    code.bind(nccl.unique_id, "ncclGetUniqueId");
    code.bind(nccl.join, "ncclCommInitRank");
    code.bind(nccl.all_reduce, "ncclAllReduce");
    code.bind(nccl.async_error, "ncclCommGetAsyncError");
    code.bind(nccl.destroy, "ncclCommDestroy");
    code.bind(nccl.abort, "ncclCommAbort");
  };
  open_from_toolkit("NCCL", "libnccl.so.2", bind).keep_loaded();
  return nccl;
}

class Communicator {
public:
  explicit Communicator(Device& device)
      : session_(session_of(device)), trial_(device.allocate(sizeof(float))) {
    if (session_->driver().query_stream == nullptr) {
      throw Error(Error::Kind::Resource, "NCCL cannot be watched: the NVIDIA driver lacks cuStreamQuery");
    }
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  ~Communicator() {
    if (handle_ != nullptr) {
      session_->dispose(aborts_ ? nccl_.abort : nccl_.destroy, handle_);
    }
  }

  void join(const std::string& id, int rank, int ranks) {
    const TraceRange range("start NCCL");
    Nccl::Id unique{};
    id.copy(unique.bytes.data(), unique.bytes.size());
    // NCCL takes its card from the current context.
    const Session::Scope scope(*session_);
    Nccl::Handle joined = nullptr;
    nccl_.check(nccl_.join(&joined, ranks, unique, rank), "join the GPUs");
    handle_ = joined;
    // NCCL connects the cards at the first sum, which is where it finds that it cannot.
    if (!aborts_) {
      sum(trial_->address(), 1, false, [this] { return aborts_.load(); });
    }
  }

  /// Polls, since a sum over a broken link never ends, and only `async_error` says so.
  bool sum(void* address, std::size_t count, bool f64, const std::function<bool()>& is_abandoned) {
    constexpr const char* kAction = "sum the gradients";
    const Session::Scope scope(*session_);
    nccl_.check(nccl_.all_reduce(address, address, count, f64 ? Nccl::Type::Double : Nccl::Type::Float,
                                 Nccl::Reduction::Sum, handle_, session_->stream()),
                kAction);
    while (true) {
      const Result state = session_->driver().query_stream(session_->stream());
      int failure = 0;
      nccl_.check(nccl_.async_error(handle_, &failure), kAction);
      nccl_.check(failure, kAction);
      if (state != Result::NotReady) {
        session_->driver().check(state, kAction);
        return true;
      }
      if (is_abandoned()) {
        return false;
      }
      std::this_thread::yield();
    }
  }

  void abort() noexcept { aborts_ = true; }

private:
  Nccl nccl_ = load_nccl();
  std::shared_ptr<const Session> session_;
  std::unique_ptr<Buffer> trial_;
  Nccl::Handle handle_ = nullptr;
  std::atomic<bool> aborts_ = false;
};

/// Nothing can interrupt `ncclCommInitRank`, so its thread shares the communicator, and may outlive this.
class JoiningGroup final : public NcclGroup {
public:
  JoiningGroup(Device& device, const std::string& id, int rank, int ranks)
      : communicator_(std::make_shared<Communicator>(device)) {
    const auto joining =
        std::make_shared<std::packaged_task<void()>>([shared = communicator_, id, rank, ranks]() mutable {
          std::exchange(shared, {})->join(id, rank, ranks);
        });
    joined_ = joining->get_future();
    Thread([joining] { (*joining)(); }).detach();
  }

  bool has_joined() override {
    if (joined_.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
      return false;
    }
    joined_.get();
    return true;
  }

  bool sum(void* address, std::size_t count, bool f64, const std::function<bool()>& is_abandoned) override {
    return communicator_->sum(address, count, f64, is_abandoned);
  }

  void abort() noexcept override { communicator_->abort(); }

private:
  std::shared_ptr<Communicator> communicator_;
  std::shared_future<void> joined_;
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
    load_nccl();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

std::string NcclGroup::new_id(const Device& device) {
  const Session::Scope scope(*session_of(device));
  Nccl::Id id{};
  const Nccl nccl = load_nccl();
  nccl.check(nccl.unique_id(&id), "start");
  return {id.bytes.begin(), id.bytes.end()};
}

std::unique_ptr<NcclGroup> NcclGroup::join(Device& device, const std::string& id, int rank, int ranks) {
  return std::make_unique<JoiningGroup>(device, id, rank, ranks);
}

} // namespace gradplan
