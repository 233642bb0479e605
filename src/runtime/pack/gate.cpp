#include "runtime/pack/gate.hpp"

namespace gradplan {

void Gate::Ticket::wait() {
  while (sem_wait(&called_) != 0) {
  }
}

void Gate::lock() {
  Ticket ticket;
  queue(ticket);
  ticket.wait();
}

void Gate::unlock() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) {
    ++free_;
    return;
  }
  Ticket* next = waiting_.front();
  waiting_.pop_front();
  lock.unlock();
  sem_post(&next->called_);
}

void Gate::queue(Ticket& ticket) {
  std::unique_lock lock(mutex_);
  if (free_ == 0) {
    waiting_.push_back(&ticket);
    return;
  }
  --free_;
  lock.unlock();
  sem_post(&ticket.called_);
}

} // namespace gradplan
