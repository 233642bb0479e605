#include "interrupt.hpp"

#include "exit_status.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace gradplan::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Wrappers such as `timeout` deliver one interrupt twice: to the process, and to its group.
constexpr std::chrono::milliseconds same_interrupt{250};

std::atomic<Planner*> running_planner = nullptr;
std::atomic<bool> has_been_interrupted = false;
std::atomic<Clock::time_point> first_interrupt;
static_assert(std::atomic<Clock::time_point>::is_always_lock_free);

void on_interrupt(int /*signal*/) {
  if (has_been_interrupted) {
    if (Clock::now() - first_interrupt.load() < same_interrupt) {
      return;
    }
  } else if (Planner* planner = running_planner) {
    first_interrupt = Clock::now();
    has_been_interrupted = true;
    planner->cancel();
    return;
  }
  _exit(static_cast<int>(ExitStatus::Interrupted));
}

} // namespace

void handle_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

bool interrupted() {
  return has_been_interrupted;
}

GracefulInterrupt::GracefulInterrupt(Planner& planner) {
  running_planner = &planner;
}

GracefulInterrupt::~GracefulInterrupt() {
  running_planner = nullptr;
}

} // namespace gradplan::cli
