#pragma once

#include <pthread.h>

#include <functional>

namespace gradplan {

/// A thread that can run kernels, joined when this ends. The host's signals never reach it.
class Thread {
public:
  /// Throws `Error::Kind::Resource` if the system has no room for it. `work` must not throw.
  explicit Thread(std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

private:
  std::function<void()> work_;
  pthread_t handle_{};
};

} // namespace gradplan
