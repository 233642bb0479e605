#pragma once

#include "runtime/cuda/driver.hpp"

namespace gradplan::cuda {

/// One user's hold on a card: its primary context, and a stream of our own.
class Session {
public:
  /// Starts the driver. Throws if that fails, or if there is no such card.
  Session(const Driver& driver, int ordinal);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Makes the context current on this thread for a scope, and then puts the host's own back.
  class Scope {
  public:
    explicit Scope(const Session& session);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    const Driver& driver_;
  };

  [[nodiscard]] const Driver& driver() const { return driver_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] int attribute(DeviceAttribute attribute) const;
  [[nodiscard]] int driver_version() const;
  [[nodiscard]] std::size_t free_bytes() const;

  /// Checks the call that queued some work, and waits for that work. Needs a `Scope`.
  void finish(Result queued, const char* action) const;

  /// Gives a handle back, for destructors. That fails only once the context is lost, and the handle with it.
  template <typename Handle> void dispose(Result (*destroy)(Handle), Handle handle) const noexcept {
    if (driver_.push_context(context_) == Result::Success) {
      destroy(handle);
      Context popped = nullptr;
      driver_.pop_context(&popped);
    }
  }

private:
  Driver driver_;
  int device_ = 0;
  Context context_ = nullptr;
  Stream stream_ = nullptr;
};

} // namespace gradplan::cuda
