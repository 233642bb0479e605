#include "interrupt.hpp"

#include "exit_status.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace gradplan::cli {
namespace {

using SignalClock = std::chrono::steady_clock;

/// Wrappers such as `timeout` deliver one interrupt twice: to the process, and to its group.
constexpr std::chrono::milliseconds same_interrupt{250};

std::atomic<const std::function<void()>*> current_cancel = nullptr;
/// Whether a handler, on any thread, may be calling it.
std::atomic<bool> cancelling = false;
std::atomic<bool> deferred = false;
std::atomic<bool> has_been_interrupted = false;
std::atomic<SignalClock::time_point> first_interrupt;
static_assert(std::atomic<SignalClock::time_point>::is_always_lock_free);

/// Returns whether there was a planner to cancel.
bool cancel_planner() {
  cancelling = true;
  const std::function<void()>* cancel = current_cancel;
  if (cancel != nullptr) {
    (*cancel)();
  }
  cancelling = false;
  return cancel != nullptr;
}

void on_interrupt(int signal) {
  if (has_been_interrupted) {
    // A closing terminal and its shell each send SIGHUP, and nobody is waiting.
    if (signal == SIGHUP || SignalClock::now() - first_interrupt.load() < same_interrupt) {
      return;
    }
  } else {
    first_interrupt = SignalClock::now();
    has_been_interrupted = true;
    if (cancel_planner() || deferred) {
      return;
    }
  }
  _exit(static_cast<int>(ExitStatus::Interrupted));
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

} // namespace

void handle_interrupts(void (*handler)(int)) {
  handle(SIGINT, handler);
  handle(SIGTERM, handler);
  // `nohup` ignores it, and means the program to go on.
  if (struct sigaction before{}; sigaction(SIGHUP, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
    handle(SIGHUP, handler);
  }
}

void handle_signals() {
  handle_interrupts(on_interrupt);
  // Unlike ignoring them, this is not passed on to the compiler.
  handle(SIGPIPE, [](int) {});
  handle(SIGXFSZ, [](int) {});
}

bool interrupted() {
  return has_been_interrupted;
}

void defer_interrupts() {
  deferred = true;
}

GracefulInterrupt::GracefulInterrupt(std::function<void()> cancel) : cancel_(std::move(cancel)) {
  current_cancel = &cancel_;
  if (interrupted()) {
    cancel_();
  }
}

GracefulInterrupt::~GracefulInterrupt() {
  current_cancel = nullptr;
  while (cancelling) {
  }
}

} // namespace gradplan::cli
