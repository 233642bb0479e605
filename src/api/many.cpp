#include "core/float_mode.hpp"
#include "planner/pack/instances.hpp"
#include "planner/search/setup.hpp"

#include <gradplan/many.hpp>

#include <algorithm>

namespace gradplan {

struct ManyPlanner::Impl {
  explicit Impl(ManyOptions given) : options(std::move(given)) {}

  ManyOptions options;
  std::atomic<bool> cancelled = false;
};

ManyPlanner::ManyPlanner(const ManyOptions& options) : impl_(std::make_unique<Impl>(options)) {
  const DefaultFloatMode mode;
  check_budget(options.plan.budget);
  named_gpus(options.plan.execution);
  if (std::min({options.plan.execution.threads, options.workers, options.evaluation.episodes}) < 0) {
    throw Error(Error::Kind::Usage, "counts of threads, workers and episodes cannot be negative");
  }
  if (options.keep_policies && options.plan.mode != Mode::Offline) {
    throw Error(Error::Kind::Usage, "an online planner replans at every step, so it has no plan to keep");
  }
}

ManyPlanner::ManyPlanner(ManyPlanner&& other) noexcept = default;
ManyPlanner& ManyPlanner::operator=(ManyPlanner&& other) noexcept = default;
ManyPlanner::~ManyPlanner() = default;

void ManyPlanner::solve(std::size_t count, const std::function<Instance(std::size_t index)>& load,
                        const std::function<void(InstanceResult)>& on_result) {
  const DefaultFloatMode mode;
  solve_instances({count, load, on_result}, impl_->options, impl_->cancelled);
}

void ManyPlanner::cancel() noexcept {
  impl_->cancelled = true;
}

} // namespace gradplan
