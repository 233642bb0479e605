#include "core/thread.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <atomic>
#include <csignal>
#include <memory>
#include <tuple>

namespace gradplan {
namespace {

/// Kernels keep a step's values on the stack. Only the pages that they touch take memory.
constexpr std::size_t stack_bytes = std::size_t{64} << 20;

/// Counted, since `getpid` would be a system call in every launch.
unsigned count_forks() {
  static std::atomic<unsigned> forks = 0;
  [[maybe_unused]] static const int handler = pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks;
}

} // namespace

ProcessOrigin::ProcessOrigin() : forks_(count_forks()) {}

bool ProcessOrigin::is_inherited() const {
  return forks_ != count_forks();
}

void ProcessOrigin::refuse_if_inherited(const char* what) const {
  if (is_inherited()) {
    throw Error(Error::Kind::Resource,
                std::string(what) + " cannot be used across fork(); fork before the first planner is made");
  }
}

Thread::Thread(std::function<void()> work) {
  using Work = std::function<void()>;
  // The thread owns its work, so a child of `fork()` destroys nothing that the thread was waiting on.
  auto owned = std::make_unique<Work>(std::move(work));
  const auto entry = [](void* given) -> void* {
    (*std::unique_ptr<Work>(static_cast<Work*>(given)))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  // It inherits a full mask, so that the host's signals reach the host's own threads.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int code = pthread_create(&handle_, &attributes, entry, owned.get());
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (code != 0) {
    throw Error(Error::Kind::Resource,
                "cannot start a thread (" + system_message(code) + "); ask for fewer threads");
  }
  std::ignore = owned.release();
}

Thread::~Thread() {
  if (!is_detached_ && !origin_.is_inherited()) {
    pthread_join(handle_, nullptr);
  }
}

void Thread::detach() {
  pthread_detach(handle_);
  is_detached_ = true;
}

} // namespace gradplan
