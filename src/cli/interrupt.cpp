#include "interrupt.hpp"

#include "exit_status.hpp"

#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>

namespace gradplan::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Wrappers such as `timeout` deliver one interrupt twice: to the process, and to its group.
constexpr std::chrono::milliseconds same_interrupt{250};

std::array<std::atomic<const GracefulInterrupt*>, GracefulInterrupt::most_at_once> guards{};
/// Whether a handler may be using a guard.
std::atomic<bool> cancelling = false;
std::atomic<bool> deferred = false;
std::atomic<bool> has_been_interrupted = false;
std::atomic<Clock::time_point> first_interrupt;
static_assert(std::atomic<Clock::time_point>::is_always_lock_free);

/// Returns whether there was any planner to cancel.
bool cancel_planners() {
  bool found = false;
  cancelling = true;
  for (const auto& slot : guards) {
    if (const GracefulInterrupt* guard = slot) {
      guard->cancel();
      found = true;
    }
  }
  cancelling = false;
  return found;
}

void on_interrupt(int /*signal*/) {
  if (has_been_interrupted) {
    if (Clock::now() - first_interrupt.load() < same_interrupt) {
      return;
    }
  } else {
    first_interrupt = Clock::now();
    has_been_interrupted = true;
    if (cancel_planners() || deferred) {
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

void handle_signals() {
  handle(SIGINT, on_interrupt);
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

void GracefulInterrupt::enlist() {
  for (auto& slot : guards) {
    if (const GracefulInterrupt* none = nullptr; slot.compare_exchange_strong(none, this)) {
      slot_ = &slot;
      break;
    }
  }
  if (interrupted()) {
    cancel();
  }
}

GracefulInterrupt::~GracefulInterrupt() {
  if (slot_ != nullptr) {
    *slot_ = nullptr;
  }
  while (cancelling) {
  }
}

} // namespace gradplan::cli
