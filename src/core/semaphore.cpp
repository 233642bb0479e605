#include "core/semaphore.hpp"

#include <algorithm>
#include <array>

namespace gradplan {

void Semaphore::Ticket::wait() {
  while (sem_wait(&admitted_) != 0) {
  }
}

void Semaphore::lock() {
  Ticket ticket;
  queue(std::array{&ticket});
  ticket.wait();
}

void Semaphore::unlock() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) {
    ++free_;
    return;
  }
  Ticket* next = waiting_.front();
  waiting_.pop_front();
  lock.unlock();
  sem_post(&next->admitted_);
}

void Semaphore::queue(std::span<Ticket* const> tickets) {
  std::unique_lock lock(mutex_);
  const std::span admitted = tickets.first(std::min<std::size_t>(free_, tickets.size()));
  waiting_.insert(waiting_.end(), tickets.begin() + std::ssize(admitted), tickets.end());
  free_ -= static_cast<int>(admitted.size());
  lock.unlock();
  for (Ticket* ticket : admitted) {
    sem_post(&ticket->admitted_);
  }
}

} // namespace gradplan
