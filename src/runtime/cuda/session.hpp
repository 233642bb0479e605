#pragma once

#include "core/thread.hpp"
#include "runtime/cuda/driver.hpp"

#include <memory>

namespace gradplan::cuda {

/// A GPU's primary context, and a stream of our own in it.
class Session : public std::enable_shared_from_this<Session> {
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
  [[nodiscard]] const GpuProperties& properties() const { return properties_; }
  [[nodiscard]] std::string uuid() const;
  [[nodiscard]] std::size_t free_bytes() const;

  /// Checks the call that queued some work, and waits for that work. Needs a `Scope`.
  void finish(Result queued, const char* action) const;

  /// Destroys a handle, for destructors. That fails only once the context is lost, and the handle with it.
  template <class Destroy, class Handle> void dispose(Destroy destroy, Handle handle) const noexcept {
    if (!origin_.is_inherited() && driver_.push_context(context_) == Result::Success) {
      destroy(handle);
      Context popped = nullptr;
      driver_.pop_context(&popped);
    }
  }

  /// Disposes of the handle when the last copy of the result is destroyed, and keeps the session until then.
  template <class Destroy, class Handle>
  [[nodiscard]] std::shared_ptr<void> own(Destroy destroy, Handle handle) const {
    return {nullptr, [self = shared_from_this(), destroy, handle](void*) { self->dispose(destroy, handle); }};
  }

private:
  ProcessOrigin origin_;
  Driver driver_;
  GpuProperties properties_;
  Context context_ = nullptr;
  Stream stream_ = nullptr;
};

} // namespace gradplan::cuda
