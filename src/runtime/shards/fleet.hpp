#pragma once

#include "runtime/shards/division.hpp"
#include "runtime/shards/gradient_sum.hpp"

#include <gradplan/statistics.hpp>

#include <functional>
#include <map>
#include <thread>

namespace gradplan {

/// One device's place among those that share a job.
class FleetMember {
public:
  FleetMember(Link& link, Backend backend) : link_(link), backend_(std::move(backend)) {}

  [[nodiscard]] Link& link() const { return link_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  /// Made when the first `members` first ask for it, which they must do together.
  GradientSum& gradient_sum(int members);
  void end_sums() noexcept { sums_.clear(); }

private:
  Link& link_;
  Backend backend_;
  std::map<int, GradientSum> sums_;
};

/// What a follower keeps and does for one trainer of the leader's.
class Worker {
public:
  virtual ~Worker() = default;
  /// The answer goes to the leader.
  virtual Message obey(Message& order) = 0;
};

/// The kinds of worker; see `make_worker`.
enum class Trade : int { Plans, Judging, Networks, Episodes };

std::unique_ptr<Worker> make_worker(Trade trade, FleetMember& member);
/// Serves the leader's fleet until that ends.
void follow(Link& link, const Backend& backend);

/// A device, with no share yet.
DeviceShare share_of(const Backend& backend);

/// The devices that share a job, as their leader sees them. The leader's own is the first.
class Fleet {
public:
  using Warn = std::function<void(const std::string&)>;

  /// A thread follows for each back end but the first.
  Fleet(const std::vector<Backend>& backends, Warn warn);
  /// The other ends of the link must be about to `follow`.
  Fleet(std::shared_ptr<Link> link, const Backend& first, Warn warn);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  /// The first device, with the fleet behind it: a trainer on this is sharded.
  static Backend backend_of(std::shared_ptr<Fleet> fleet);

  [[nodiscard]] int size() const { return link_->size(); }
  [[nodiscard]] FleetMember& leader() { return leader_; }
  /// Each device, with no share yet.
  [[nodiscard]] const std::vector<DeviceShare>& devices() const { return devices_; }
  /// Equal for devices that are equally fast.
  [[nodiscard]] const std::vector<std::string>& models() const { return models_; }
  [[nodiscard]] Division divide(int plans, int samples, bool may_split_samples) const;
  /// Each device has all of the networks.
  [[nodiscard]] std::vector<Shard> divide_samples(int networks, int samples) const;

  /// Relative; all 1 until they are set.
  std::vector<double> speeds;

private:
  friend class Squad;

  Fleet(std::vector<std::unique_ptr<Link>> links, const std::vector<Backend>& backends, Warn warn);
  void greet(bool are_processes);
  void disband() noexcept;

  std::shared_ptr<Link> link_;
  FleetMember leader_;
  Warn warn_;
  std::vector<std::thread> threads_;
  std::vector<DeviceShare> devices_;
  std::vector<std::string> models_;
  int squads_ = 0;
};

/// A worker on each of the first `members` devices of a fleet but the leader's, for as long as this lives.
class Squad {
public:
  Squad(std::shared_ptr<Fleet> fleet, Trade trade, int members);
  Squad(const Squad&) = delete;
  Squad& operator=(const Squad&) = delete;
  ~Squad();

  /// Gives each worker its order, does the leader's part meanwhile, and waits for the answers, which are
  /// indexed by member. A failure of any is thrown here, and ends the fleet.
  std::vector<Message> work(const std::function<void(int member, Message& order)>& write,
                            const std::function<void()>& own_part = {});
  /// The leader's, for use inside `work`.
  GradientSum& gradient_sum();

private:
  std::shared_ptr<Fleet> fleet_;
  Trade trade_;
  int members_;
  int id_;
};

/// Has every device time itself at once. Each worker answers the order with its seconds.
std::vector<double> time_members(const std::shared_ptr<Fleet>& fleet, Trade trade,
                                 const std::function<void(Message& order)>& write,
                                 const std::function<double()>& time_own);

} // namespace gradplan
