#include "core/clock.hpp"
#include "core/thread.hpp"
#include "engine/shards/link.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace gradplan {
namespace {

/// The shards of an epoch end at about the same time, and a wake-up costs more than the wait.
constexpr double kSpinSeconds = 2e-4;
constexpr const char* kGroupOfDevices = "a group of devices";

struct Mailbox {
  std::deque<Message> messages;
  std::atomic<int> waiting = 0;
  std::condition_variable arrival;
};

/// A mailbox for each way between the leader and each follower.
struct Exchange {
  explicit Exchange(int count) : size(count), orders(count), answers(count) {}

  Mailbox& between(int from, int to) { return from == 0 ? orders[to] : answers[from]; }

  ProcessOrigin origin;
  int size;
  std::vector<Mailbox> orders;
  std::vector<Mailbox> answers;
  std::mutex mutex;
  std::exception_ptr failure;
};

class ThreadLink final : public Link {
public:
  ThreadLink(std::shared_ptr<Exchange> exchange, int rank) : exchange_(std::move(exchange)), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return exchange_->size; }

  void send(int to, Message message) override {
    exchange_->origin.refuse_if_inherited(kGroupOfDevices);
    Mailbox& box = exchange_->between(rank_, to);
    const std::lock_guard lock(exchange_->mutex);
    throw_if_failed();
    box.messages.push_back(std::move(message));
    ++box.waiting;
    box.arrival.notify_one();
  }

  Message receive(int from) override {
    exchange_->origin.refuse_if_inherited(kGroupOfDevices);
    Mailbox& box = exchange_->between(from, rank_);
    for (const double deadline = kWallClock.now() + kSpinSeconds;
         box.waiting == 0 && kWallClock.now() < deadline;) {
      std::this_thread::yield();
    }
    std::unique_lock lock(exchange_->mutex);
    box.arrival.wait(lock, [&] { return box.waiting > 0 || exchange_->failure; });
    throw_if_failed();
    Message message = std::move(box.messages.front());
    box.messages.pop_front();
    --box.waiting;
    return message;
  }

  void sum(std::span<float> values, int ranks) override { sum_in_order(values, ranks); }
  void sum(std::span<double> values, int ranks) override { sum_in_order(values, ranks); }

  void fail(std::exception_ptr reason) noexcept override {
    if (exchange_->origin.is_inherited()) {
      return;
    }
    const std::lock_guard lock(exchange_->mutex);
    exchange_->failure = exchange_->failure ? exchange_->failure : reason;
    for (int rank = 0; rank < size(); ++rank) {
      exchange_->orders[rank].arrival.notify_one();
      exchange_->answers[rank].arrival.notify_one();
    }
  }

  [[nodiscard]] bool has_failed() const override {
    if (exchange_->origin.is_inherited()) {
      return true;
    }
    const std::lock_guard lock(exchange_->mutex);
    return exchange_->failure != nullptr;
  }

private:
  void throw_if_failed() const {
    if (exchange_->failure) {
      std::rethrow_exception(exchange_->failure);
    }
  }

  template <class Number> void sum_in_order(std::span<Number> values, int ranks) {
    const auto copy = [&] { return Message().put(std::vector(values.begin(), values.end())); };
    if (rank_ > 0) {
      send(0, copy());
      std::ranges::copy(receive(0).template next<std::vector<Number>>(), values.begin());
      return;
    }
    for (int rank = 1; rank < ranks; ++rank) {
      std::ranges::transform(values, receive(rank).template next<std::vector<Number>>(), values.begin(),
                             std::plus());
    }
    for (int rank = 1; rank < ranks; ++rank) {
      send(rank, copy());
    }
  }

  std::shared_ptr<Exchange> exchange_;
  int rank_;
};

} // namespace

std::vector<std::unique_ptr<Link>> link_threads(int count) {
  const auto exchange = std::make_shared<Exchange>(count);
  std::vector<std::unique_ptr<Link>> links(count);
  for (int rank = 0; rank < count; ++rank) {
    links[rank] = std::make_unique<ThreadLink>(exchange, rank);
  }
  return links;
}

} // namespace gradplan
