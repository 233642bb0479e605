#pragma once

#include "bindings.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

namespace gradplan::python {

/// Gives Python's `warnings` a message of the library's.
void warn(const std::string& message);

/// While it lives on the main thread, Ctrl-C also calls `cancel`, which must be safe in a signal handler.
/// Python's own handler still runs, and so raises `KeyboardInterrupt` when the call is back.
class InterruptScope {
public:
  explicit InterruptScope(const std::function<void()>& cancel);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

private:
  bool is_active_ = false;
};

/// Runs the calls of one object without the GIL, and brings back what the library said on any thread.
class Calls {
public:
  /// For `Execution::on_warning`.
  std::function<void(const std::string&)> warning_listener();
  /// For `PlanOptions::on_progress`; empty if `show` is None. What it raises cancels the call.
  std::function<void(const Progress&)> progress_listener(nb::object show);

  /// For any thread of a call: runs Python code. What that raises cancels the call, and is raised at its end.
  void call_back(const std::function<void()>& work);

  /// Only work that `plans` is cancelled by Ctrl-C, and uses up an earlier `cancel`.
  template <class Work> void run(const Work& work, bool plans = false) {
    if (is_busy_.exchange(true)) {
      throw Error(Error::Kind::Usage,
                  "this object is already in a call, on another thread or from a callback");
    }
    try {
      std::optional<InterruptScope> interrupt;
      if (plans) {
        interrupt.emplace(cancel);
      }
      const nb::gil_scoped_release release;
      work();
    } catch (...) {
      finish(plans);
      throw;
    }
    finish(plans);
  }

  std::function<void()> cancel = [] {};
  std::function<void()> resume = [] {};

private:
  void finish(bool resumes);

  std::atomic<bool> is_busy_ = false;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  nb::object show_;
  /// The GIL guards it.
  std::exception_ptr raised_;
};

} // namespace gradplan::python
