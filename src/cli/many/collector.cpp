#include "many/collector.hpp"

#include <chrono>
#include <thread>

namespace gradplan::cli {

Collector::Collector(Peers& peers, std::function<void(const Record&)> deliver)
    : peers_(peers), deliver_(std::move(deliver)), listener_([this] { listen(); }) {}

Collector::~Collector() {
  stop();
}

void Collector::add(const Record& record) {
  const std::lock_guard lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  deliver_(record);
}

void Collector::finish() {
  stop();
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  while (const std::optional<std::string> bytes = peers_.receive(true)) {
    deliver_(deserialized(*bytes));
  }
}

void Collector::listen() noexcept {
  try {
    // It polls, since nothing could wake it from MPI's own wait.
    while (!stopped_) {
      if (const std::optional<std::string> bytes = peers_.receive(false)) {
        add(deserialized(*bytes));
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

void Collector::stop() {
  stopped_ = true;
  listener_.reset();
}

} // namespace gradplan::cli
