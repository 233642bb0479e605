#pragma once

#include <pthread.h>

#include <functional>

namespace gradplan {

/// Remembers the process that made an object. A child of `fork()` inherits the object, but not its threads.
class ProcessOrigin {
public:
  ProcessOrigin();

  [[nodiscard]] bool is_inherited() const;
  /// Throws `Error::Kind::Resource` in a child, for what cannot be started again there.
  void refuse_if_inherited(const char* what) const;

private:
  unsigned forks_;
};

/// A thread that can run kernels, joined when this ends. The host's signals never reach it.
class Thread {
public:
  /// Throws `Error::Kind::Resource` if the system has no room for it. `work` must not throw.
  explicit Thread(std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  /// Lets it run on after this has ended.
  void detach();

private:
  ProcessOrigin origin_;
  pthread_t handle_{};
  bool is_detached_ = false;
};

} // namespace gradplan
