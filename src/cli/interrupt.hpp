#pragma once

#include <functional>

namespace gradplan::cli {

/// An interrupt is Ctrl-C, SIGTERM or SIGHUP.
void handle_interrupts(void (*handler)(int));
/// From now on an interrupt ends the program with its own exit status, unless a `GracefulInterrupt` is alive;
/// and a closed pipe or a limit on a file's size is an error of the write, not a signal.
void handle_signals();
/// Whether there has been an interrupt.
bool interrupted();
/// From now on the first interrupt never ends the program, so that results are reported and saved.
void defer_interrupts();

/// While it lives, an interrupt calls `cancel`, so that the best plan can be reported. A second one
/// still ends the program. Only one lives at a time.
class GracefulInterrupt {
public:
  /// `cancel` must be safe in a signal handler.
  explicit GracefulInterrupt(std::function<void()> cancel);
  GracefulInterrupt(const GracefulInterrupt&) = delete;
  GracefulInterrupt& operator=(const GracefulInterrupt&) = delete;
  ~GracefulInterrupt();

private:
  std::function<void()> cancel_;
};

} // namespace gradplan::cli
