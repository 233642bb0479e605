#pragma once

#include <semaphore.h>

#include <deque>
#include <mutex>
#include <span>

namespace gradplan {

/// A counting semaphore that admits threads first in, first out. Each wakes just the next, so that a thousand
/// can wait at no cost.
class Semaphore {
public:
  /// What one thread sleeps on.
  class Ticket {
  public:
    Ticket() { sem_init(&admitted_, 0, 0); }
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { sem_destroy(&admitted_); }

    /// Returns once the ticket has been queued and let in.
    void wait();

  private:
    friend class Semaphore;
    sem_t admitted_{};
  };

  explicit Semaphore(int count) : free_(count) {}

  void lock();
  void unlock();
  /// Joins the queue for threads that wait on these tickets, or are about to.
  void queue(std::span<Ticket* const> tickets);

private:
  std::mutex mutex_;
  int free_;
  std::deque<Ticket*> waiting_;
};

} // namespace gradplan
