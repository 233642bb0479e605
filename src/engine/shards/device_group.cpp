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
void tell_followers(Link& link, int members, const Message& message) noexcept {
  try {
    for (int member = 1; member < members && !link.has_failed(); ++member) {
      link.send(member, message);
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

GradientSum& GroupMember::gradient_sum(int members) {
  return sums_.try_emplace(members, link_, backend_, members).first->second;
}

void follow(Link& link, const Backend& backend, const WorkerFactory& make_worker) {
  GroupMember member(link, backend);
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
        workers[id] = make_worker(kind, member);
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
    for (int member = 1; member < size(); ++member) {
      threads_.emplace_back([link = std::move(links[member]), backend = backends[member], make_worker] {
        follow(*link, backend, make_worker);
      });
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
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void DeviceGroup::list_devices(bool are_processes) {
  for (int member = 0; member < size(); ++member) {
    Message message = member == 0 ? device_message(leader_.backend()) : link_->receive(member);
    DeviceShare& device = devices_.emplace_back();
    message.take(device.device, device.name, device.gpu);
    device.rank = are_processes ? member : 0;
    models_.push_back(device.name + " x " + std::to_string(message.next<int>()));
  }
  speeds.assign(size(), 1);
}

Division DeviceGroup::divide(const TrainingJob& job) const {
  // The reference device cannot train plans in a way that lets their gradient leave the kernel.
  return divide_job(job, devices_.front().device != DeviceKind::Reference, speeds);
}

WorkerSet::WorkerSet(std::shared_ptr<DeviceGroup> group, WorkerKind kind, int members)
    : group_(std::move(group)), kind_(kind), members_(members), id_(group_->worker_sets_++) {}

WorkerSet::~WorkerSet() {
  tell_followers(*group_->link_, members_, Message().put(Call::EndWorker, id_));
}

std::vector<Message> WorkerSet::work(const std::function<void(int, Message&)>& write,
                                     const std::function<void()>& own_part) {
  Link& link = *group_->link_;
  try {
    for (int member = 1; member < members_; ++member) {
      Message request;
      write(member, request.put(Call::Work, id_, kind_));
      link.send(member, std::move(request));
    }
    if (own_part) {
      own_part();
    }
    std::vector<Message> answers(members_);
    for (int member = 1; member < members_; ++member) {
      answers[member] = link.receive(member);
    }
    return answers;
  } catch (...) {
    link.fail(std::current_exception());
    throw;
  }
}

GradientSum& WorkerSet::gradient_sum() {
  GradientSum& sum = group_->leader_.gradient_sum(members_);
  if (!sum.trouble().empty() && group_->warn_) {
    std::exchange(group_->warn_, {})("note: summing gradients through the host, because " + sum.trouble());
  }
  return sum;
}

} // namespace gradplan
