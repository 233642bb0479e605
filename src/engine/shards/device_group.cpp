#include "engine/shards/device_group.hpp"

#include <gradplan/error.hpp>

#include <utility>

namespace gradplan {
namespace {

enum class Call : int { Work, EndWorker, Quit };

Message device_message(const Backend& backend) {
  const DeviceShare device = share_of(backend);
  return Message().put(device.device, device.name, device.gpu, backend.device->info().processors);
}

/// For destructors: a link that has failed has released its followers already.
void tell_followers(Link& link, int ranks, const Message& message) noexcept {
  try {
    for (int rank = 1; rank < ranks && !link.has_failed(); ++rank) {
      link.send(rank, message);
    }
  } catch (...) {
    link.fail(std::current_exception());
  }
}

} // namespace

DeviceShare share_of(const Backend& backend) {
  return {backend.kind, backend.device->info().name,
          backend.kind == DeviceKind::Gpu ? std::optional(backend.gpu) : std::nullopt};
}

GradientSum& ShardDevice::gradient_sum(int ranks) {
  return sums_.try_emplace(ranks, link_, backend_, ranks).first->second;
}

void follow(Link& link, const Backend& backend, const WorkerFactory& make_worker) {
  ShardDevice device(link, backend);
  std::map<int, std::unique_ptr<Worker>> workers;
  try {
    link.send(0, device_message(backend));
    while (true) {
      Message request = link.receive(0);
      const auto call = request.next<Call>();
      if (call == Call::Quit) {
        return;
      }
      const int id = request.next<int>();
      if (call == Call::EndWorker) {
        workers.erase(id);
        continue;
      }
      const auto kind = request.next<WorkerKind>();
      if (!workers.contains(id)) {
        workers[id] = make_worker(kind, device);
      }
      link.send(0, workers[id]->handle(request));
    }
  } catch (...) {
    // Before anything is destroyed, since that may wait for the others.
    link.fail(std::current_exception());
  }
}

DeviceGroup::DeviceGroup(const std::vector<Backend>& backends, const WorkerFactory& make_worker, Warn warn)
    : DeviceGroup(link_threads(static_cast<int>(backends.size())), backends, make_worker, std::move(warn)) {}

DeviceGroup::DeviceGroup(std::vector<std::unique_ptr<Link>> links, const std::vector<Backend>& backends,
                         const WorkerFactory& make_worker, Warn warn)
    : link_(std::move(links.front())), leader_(*link_, backends.front()), warn_(std::move(warn)) {
  try {
    for (int rank = 1; rank < size(); ++rank) {
      threads_.emplace_back([link = std::shared_ptr<Link>(std::move(links[rank])), backend = backends[rank],
                             make_worker] { follow(*link, backend, make_worker); });
    }
    list_devices(false);
  } catch (...) {
    shut_down();
    throw;
  }
}

DeviceGroup::DeviceGroup(std::shared_ptr<Link> link, const Backend& first, Warn warn)
    : link_(std::move(link)), leader_(*link_, first), warn_(std::move(warn)) {
  list_devices(true);
}

DeviceGroup::~DeviceGroup() {
  shut_down();
}

void DeviceGroup::shut_down() noexcept {
  tell_followers(*link_, size(), Message().put(Call::Quit));
  // NCCL's communicators may wait for each other as they end.
  leader_.end_sums();
  threads_.clear();
}

void DeviceGroup::list_devices(bool are_processes) {
  for (int rank = 0; rank < size(); ++rank) {
    Message message = rank == 0 ? device_message(leader_.backend()) : link_->receive(rank);
    DeviceShare& device = devices_.emplace_back();
    message.take(device.device, device.name, device.gpu);
    device.rank = are_processes ? rank : 0;
    models_.push_back(device.name + " x " + std::to_string(message.next<int>()));
  }
  speeds.assign(size(), 1);
}

Division DeviceGroup::divide(const TrainingJob& job) const {
  // The reference device cannot train plans in a way that lets their gradient leave the kernel.
  return divide_job(job, devices_.front().device != DeviceKind::Reference, speeds);
}

WorkerSet::WorkerSet(std::shared_ptr<DeviceGroup> group, WorkerKind kind, int ranks)
    : group_(std::move(group)), kind_(kind), ranks_(ranks), id_(group_->worker_sets_++) {}

WorkerSet::~WorkerSet() {
  tell_followers(*group_->link_, ranks_, Message().put(Call::EndWorker, id_));
}

std::vector<Message> WorkerSet::work(const std::function<void(int, Message&)>& write,
                                     const std::function<void()>& own_part) {
  Link& link = *group_->link_;
  try {
    for (int rank = 1; rank < ranks_; ++rank) {
      Message request;
      write(rank, request.put(Call::Work, id_, kind_));
      link.send(rank, std::move(request));
    }
    if (own_part) {
      own_part();
    }
    std::vector<Message> answers(ranks_);
    for (int rank = 1; rank < ranks_; ++rank) {
      answers[rank] = link.receive(rank);
    }
    return answers;
  } catch (...) {
    link.fail(std::current_exception());
    throw;
  }
}

GradientSum& WorkerSet::gradient_sum() {
  GradientSum& sum = group_->leader_.gradient_sum(ranks_);
  if (!sum.trouble().empty() && group_->warn_) {
    std::exchange(group_->warn_, {})("note: summing gradients through the host, because " + sum.trouble());
  }
  return sum;
}

} // namespace gradplan
