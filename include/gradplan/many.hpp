#pragma once

#include <gradplan/error.hpp>
#include <gradplan/planner.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace gradplan {

struct ManyOptions {
  /// For every instance; each has the whole budget. Its callbacks are called on any thread, but one at a
  /// time.
  PlanOptions plan = {};
  EvaluationOptions evaluation = {};
  /// Whether each result holds its plan or network. Online there is none to keep.
  bool keep_policies = false;
  /// On the CPU, the most instances that share its threads at once. 0 means one for each thread.
  int workers = 0;
  /// Lets `on_result` run on several threads at once, for one that is slow enough to hold the others up.
  bool concurrent_results = false;
};

/// A model to be planned. What else is given replaces the options' own.
struct Instance {
  // NOLINTNEXTLINE(google-explicit-constructor): a model alone is the usual instance.
  Instance(Model problem) : model(std::move(problem)) {}

  Model model;
  std::optional<std::uint64_t> seed;
  std::function<void(const Progress&)> on_progress;
  std::function<void(const std::string&)> on_warning;
  /// May run beside other instances' callbacks.
  std::function<void(Policy)> on_checkpoint;
};

/// What became of one instance.
struct InstanceResult {
  std::size_t index = 0;
  /// Empty if it could not be loaded.
  std::optional<Model> model;
  /// Set if the instance failed; then `evaluation`, `statistics` and `policy` are empty.
  std::optional<Error> error;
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
  void solve(std::size_t count, const std::function<Instance(std::size_t index)>& load,
             const std::function<void(InstanceResult)>& on_result);
  /// For good. Instances under way report their best so far, and the rest get no result. Safe from any
  /// thread, and from a signal handler.
  void cancel() noexcept;

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace gradplan
