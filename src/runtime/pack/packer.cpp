#include "runtime/pack/packer.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// How long an idle GPU waits for members that are still at work on the host.
constexpr std::chrono::milliseconds kBatchingDelay{2};
/// A launch may have this many times the blocks that run at once, so that Ctrl-C is still noticed soon.
constexpr int kMostWaves = 8;
/// What a launch and its transfers would cost a planner that ran alone.
constexpr double kLaunchSeconds = 1e-5;

} // namespace

Packer::Packer(std::shared_ptr<Device> gpu, Semaphore& cores)
    : gpu_(std::move(gpu)), cores_(cores), arena_(*gpu_), launcher_(*gpu_), server_([this] { serve(); }) {}

Packer::~Packer() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_one();
}

void Packer::join() {
  const std::lock_guard lock(mutex_);
  ++members_;
}

void Packer::leave() {
  const std::lock_guard lock(mutex_);
  if (--members_ == waiting_) {
    changed_.notify_one();
  }
}

void Packer::run(LaunchRequest& request, Clock& clock) {
  const double start = clock.now();
  Waiter waiter;
  waiter.request = &request;
  {
    const std::lock_guard lock(mutex_);
    arrived_.push_back(&waiter);
    ++waiting_;
    if (waiting_ == members_ || waiting_ == 1) {
      changed_.notify_one();
    }
  }
  cores_.unlock();
  waiter.ticket.wait();
  clock.exclude(clock.now() - start - request.seconds - kLaunchSeconds);
  if (waiter.failure) {
    std::rethrow_exception(waiter.failure);
  }
}

/// The kernel that most are waiting for goes first, which brings members that have drifted apart back in
/// step.
std::vector<Packer::Waiter*> Packer::take_batch(std::vector<Waiter*>& backlog) {
  std::map<const Kernel*, int> counts;
  const LaunchRequest* leader = nullptr;
  for (const Waiter* waiter : backlog) {
    ++counts[waiter->request->kernel];
  }
  for (const Waiter* waiter : backlog) {
    const Kernel* kernel = waiter->request->kernel;
    if (kernel != nullptr && (leader == nullptr || counts[kernel] > counts[leader->kernel])) {
      leader = waiter->request;
    }
  }
  LaunchShape largest;
  int blocks = 0;
  int room = 0;
  const auto fits = [&](const LaunchRequest& request) {
    const LaunchShape& shape = request.shape;
    if (request.kernel != leader->kernel || shape.cooperative != leader->shape.cooperative) {
      return false;
    }
    const bool larger = blocks == 0 || shape.shared_bytes > largest.shared_bytes;
    const int most =
        larger ? request.kernel->resident_teams(shape) * (shape.cooperative ? 1 : kMostWaves) : room;
    if (blocks > 0 && (shape.whole_grid || blocks + shape.teams > most)) {
      return false;
    }
    largest = larger ? shape : largest;
    blocks += shape.teams;
    room = most;
    return true;
  };
  std::vector<Waiter*> batch;
  std::vector<Waiter*> rest;
  for (Waiter* waiter : backlog) {
    (waiter->request->kernel == nullptr || fits(*waiter->request) ? batch : rest).push_back(waiter);
  }
  backlog = std::move(rest);
  return batch;
}

void Packer::serve() {
  std::vector<Waiter*> backlog;
  std::vector<Waiter*> batch;
  std::vector<LaunchRequest*> requests;
  std::vector<Semaphore::Ticket*> tickets;
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || waiting_ > 0; });
    if (closing_) {
      return;
    }
    changed_.wait_for(lock, kBatchingDelay, [&] { return waiting_ == members_; });
    backlog.insert(backlog.end(), arrived_.begin(), arrived_.end());
    arrived_.clear();
    lock.unlock();

    std::exception_ptr failure;
    batch.clear();
    try {
      batch = take_batch(backlog);
      requests.resize(batch.size());
      std::ranges::transform(batch, requests.begin(), &Waiter::request);
      launcher_.run(requests);
    } catch (...) {
      failure = std::current_exception();
      if (batch.empty()) {
        batch.swap(backlog);
      }
    }
    lock.lock();
    waiting_ -= static_cast<int>(batch.size());
    lock.unlock();
    tickets.clear();
    for (Waiter* waiter : batch) {
      waiter->failure = failure;
      tickets.push_back(&waiter->ticket);
    }
    cores_.queue(tickets);
  }
}

} // namespace gradplan
