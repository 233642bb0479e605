#include "core/thread.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <csignal>

namespace gradplan {
namespace {

/// Kernels keep a step's values on the stack. Only the pages that they touch take memory.
constexpr std::size_t stack_bytes = std::size_t{64} << 20;

} // namespace

Thread::Thread(std::function<void()> work) : work_(std::move(work)) {
  const auto entry = [](void* self) -> void* {
    static_cast<Thread*>(self)->work_();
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
  const int code = pthread_create(&handle_, &attributes, entry, this);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  if (code != 0) {
    throw Error(Error::Kind::Resource,
                "cannot start a thread (" + system_message(code) + "); ask for fewer threads");
  }
}

Thread::~Thread() {
  pthread_join(handle_, nullptr);
}

} // namespace gradplan
