#pragma once

#include "core/thread.hpp"
#include "engine/shards/division.hpp"
#include "engine/shards/gradient_sum.hpp"

#include <gradplan/statistics.hpp>

#include <functional>
#include <list>
#include <map>

namespace gradplan {

/// One device's place among those that share a job.
class ShardDevice {
public:
  ShardDevice(Link& link, Backend backend) : link_(link), backend_(std::move(backend)) {}

  [[nodiscard]] Link& link() const { return link_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  /// Made when the first so many ranks first ask for it, which they must do together.
  GradientSum& gradient_sum(int ranks);
  void end_sums() noexcept { sums_.clear(); }

private:
  Link& link_;
  Backend backend_;
  std::map<int, GradientSum> sums_;
};

/// A follower's side of one `WorkerSet`.
class Worker {
public:
  virtual ~Worker() = default;
  /// The answer goes to the leader.
  virtual Message handle(Message& request) = 0;
};

enum class WorkerKind : int { Trainer, Episodes };
using WorkerFactory = std::function<std::unique_ptr<Worker>(WorkerKind kind, ShardDevice& device)>;

/// Serves the leader's requests until its group ends.
void follow(Link& link, const Backend& backend, const WorkerFactory& make_worker);

/// A device, with no share yet.
DeviceShare share_of(const Backend& backend);

/// The devices that share a job, as their leader sees them. The leader's own is the first.
class DeviceGroup {
public:
  using Warn = std::function<void(const std::string&)>;

  /// A thread follows for each back end but the first.
  DeviceGroup(const std::vector<Backend>& backends, const WorkerFactory& make_worker, Warn warn);
  /// The other ends of the link must be about to `follow`.
  DeviceGroup(std::shared_ptr<Link> link, const Backend& first, Warn warn);
  DeviceGroup(const DeviceGroup&) = delete;
  DeviceGroup& operator=(const DeviceGroup&) = delete;
  ~DeviceGroup();

  [[nodiscard]] int size() const { return link_->size(); }
  [[nodiscard]] ShardDevice& leader() { return leader_; }
  /// Each device, with no share yet.
  [[nodiscard]] const std::vector<DeviceShare>& devices() const { return devices_; }
  /// Equal for devices that are equally fast.
  [[nodiscard]] const std::vector<std::string>& models() const { return models_; }
  [[nodiscard]] Division divide(const TrainingJob& job) const;

  /// Relative; all 1 until they are set.
  std::vector<double> speeds;

private:
  friend class WorkerSet;

  DeviceGroup(std::vector<std::unique_ptr<Link>> links, const std::vector<Backend>& backends,
              const WorkerFactory& make_worker, Warn warn);
  void list_devices(bool are_processes);
  void shut_down() noexcept;

  std::shared_ptr<Link> link_;
  ShardDevice leader_;
  Warn warn_;
  std::list<Thread> threads_;
  std::vector<DeviceShare> devices_;
  std::vector<std::string> models_;
  int worker_sets_ = 0;
};

/// A worker on each of the first so many devices of a group but the leader's, for as long as this lives.
class WorkerSet {
public:
  WorkerSet(std::shared_ptr<DeviceGroup> group, WorkerKind kind, int ranks);
  WorkerSet(const WorkerSet&) = delete;
  WorkerSet& operator=(const WorkerSet&) = delete;
  ~WorkerSet();

  /// Gives each worker its request, does the leader's part meanwhile, and waits for the answers, which are
  /// indexed by rank. A failure of any is thrown here, and ends the group.
  std::vector<Message> work(const std::function<void(int rank, Message& request)>& write,
                            const std::function<void()>& own_part = {});
  /// The leader's, for use inside `work`.
  GradientSum& gradient_sum();

private:
  std::shared_ptr<DeviceGroup> group_;
  WorkerKind kind_;
  int ranks_;
  int id_;
};

} // namespace gradplan
