#include "runtime/shards/fleet.hpp"

#include <gradplan/error.hpp>

#include <utility>

namespace gradplan {
namespace {

enum class Call : int { Work, Dismiss, Disband };

Message greeting(const Backend& backend) {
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

GradientSum& FleetMember::gradient_sum(int members) {
  return sums_.try_emplace(members, link_, backend_, members).first->second;
}

void follow(Link& link, const Backend& backend) {
  FleetMember member(link, backend);
  std::map<int, std::unique_ptr<Worker>> workers;
  try {
    link.send(0, greeting(backend));
    while (true) {
      Message order = link.receive(0);
      const auto call = order.next<Call>();
      if (call == Call::Disband) {
        return;
      }
      const int squad = order.next<int>();
      if (call == Call::Dismiss) {
        workers.erase(squad);
        continue;
      }
      const auto trade = order.next<Trade>();
      if (!workers.contains(squad)) {
        workers[squad] = make_worker(trade, member);
      }
      link.send(0, workers[squad]->obey(order));
    }
  } catch (...) {
    // Before anything is destroyed, since that may wait for the others.
    link.fail(std::current_exception());
  }
}

Fleet::Fleet(const std::vector<Backend>& backends, Warn warn)
    : Fleet(link_threads(static_cast<int>(backends.size())), backends, std::move(warn)) {}

Fleet::Fleet(std::vector<std::unique_ptr<Link>> links, const std::vector<Backend>& backends, Warn warn)
    : link_(std::move(links.front())), leader_(*link_, backends.front()), warn_(std::move(warn)) {
  try {
    for (int member = 1; member < size(); ++member) {
      threads_.emplace_back(
          [link = std::move(links[member]), backend = backends[member]] { follow(*link, backend); });
    }
    greet(false);
  } catch (...) {
    disband();
    throw;
  }
}

Fleet::Fleet(std::shared_ptr<Link> link, const Backend& first, Warn warn)
    : link_(std::move(link)), leader_(*link_, first), warn_(std::move(warn)) {
  greet(true);
}

Fleet::~Fleet() {
  disband();
}

void Fleet::disband() noexcept {
  tell_followers(*link_, size(), Message().put(Call::Disband));
  // NCCL's communicators may wait for each other as they end.
  leader_.end_sums();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void Fleet::greet(bool are_processes) {
  for (int member = 0; member < size(); ++member) {
    Message message = member == 0 ? greeting(leader_.backend()) : link_->receive(member);
    DeviceShare& device = devices_.emplace_back();
    message.take(device.device, device.name, device.gpu);
    device.rank = are_processes ? member : 0;
    models_.push_back(device.name + " x " + std::to_string(message.next<int>()));
  }
  speeds.assign(size(), 1);
}

Division Fleet::divide(int plans, int samples, bool may_split_samples) const {
  // The reference device has no form of training whose gradient leaves the kernel.
  return divide_batch(plans, samples, may_split_samples && devices_.front().device != DeviceKind::Reference,
                      speeds);
}

std::vector<Shard> Fleet::divide_samples(int networks, int samples) const {
  std::vector<Shard> shards = divide_batch(1, samples, true, speeds).shards;
  for (Shard& shard : shards) {
    shard.plans = networks;
  }
  return shards;
}

Backend Fleet::backend_of(std::shared_ptr<Fleet> fleet) {
  Backend backend = fleet->leader().backend();
  backend.fleet = std::move(fleet);
  return backend;
}

Squad::Squad(std::shared_ptr<Fleet> fleet, Trade trade, int members)
    : fleet_(std::move(fleet)), trade_(trade), members_(members), id_(fleet_->squads_++) {}

Squad::~Squad() {
  tell_followers(*fleet_->link_, members_, Message().put(Call::Dismiss, id_));
}

std::vector<Message> Squad::work(const std::function<void(int, Message&)>& write,
                                 const std::function<void()>& own_part) {
  Link& link = *fleet_->link_;
  try {
    for (int member = 1; member < members_; ++member) {
      Message order;
      write(member, order.put(Call::Work, id_, trade_));
      link.send(member, std::move(order));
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

GradientSum& Squad::gradient_sum() {
  GradientSum& sum = fleet_->leader_.gradient_sum(members_);
  if (!sum.trouble().empty() && fleet_->warn_) {
    std::exchange(fleet_->warn_, {})("note: summing gradients through the host, because " + sum.trouble());
  }
  return sum;
}

std::vector<double> time_members(const std::shared_ptr<Fleet>& fleet, Trade trade,
                                 const std::function<void(Message&)>& write,
                                 const std::function<double()>& time_own) {
  std::vector<double> seconds(1);
  std::vector<Message> answers =
      Squad(fleet, trade, fleet->size())
          .work([&](int /*member*/, Message& order) { write(order); }, [&] { seconds[0] = time_own(); });
  for (int member = 1; member < fleet->size(); ++member) {
    seconds.push_back(answers[member].next<double>());
  }
  return seconds;
}

} // namespace gradplan
