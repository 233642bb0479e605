#pragma once

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gradplan {

struct ManyOptions {
  /// For every instance; each has the whole budget. `on_progress` is not called, and `on_warning` receives
  /// only what concerns them all.
  PlanOptions plan;
  EvaluationOptions evaluation;
  /// Whether each result holds its plan or network. Online there is none to keep.
  bool keep_policies = false;
};

/// What became of one instance.
struct InstanceResult {
  std::size_t index = 0;
  /// Empty if it could not be loaded.
  std::optional<Model> model;
  /// If there is one, the instance failed, and only `warnings` follows.
  std::optional<Error> error;
  /// The planner's; the model has its own.
  std::vector<std::string> warnings;
  Evaluation evaluation;
  /// Its seconds leave out the time that it waited for other instances.
  PlanStatistics statistics;
  std::optional<Policy> policy;
  /// Whether `cancel` may have cut its planning short.
  bool cancelled = false;
};

/// Plans and evaluates many instances at once, each with the result that a `Planner` of its own would have on
/// the same device. Those of one shape are compiled once, and on a GPU they share their launches.
class ManyPlanner {
public:
  /// Throws if the options make no sense whatever the instance.
  explicit ManyPlanner(const ManyOptions& options = {});
  ManyPlanner(ManyPlanner&& other) noexcept;
  ManyPlanner& operator=(ManyPlanner&& other) noexcept;
  ~ManyPlanner();

  /// Solves the instances from 0 to `count - 1`, of which only a bounded number are in memory. `load` is
  /// called at most once for each, on several threads at once; what it throws is that instance's error.
  /// `on_result` is called as each finishes, on any thread but one at a time; what it throws ends the run and
  /// is thrown again here. So is the error of a device that cannot be opened.
  void solve(std::size_t count, const std::function<Model(std::size_t index)>& load,
             const std::function<void(InstanceResult)>& on_result);
  /// For good. Instances under way report their best so far, and the rest get no result. Safe from any
  /// thread, and from a signal handler.
  void cancel() noexcept;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
