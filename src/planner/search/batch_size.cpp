#include "planner/search/batch_size.hpp"

#include "core/resources.hpp"

#include <algorithm>
#include <bit>

namespace gradplan {
namespace {

/// Infinite unless a time limit may shrink the batch.
double fitting_seconds(const Setup& setup) {
  const Budget& budget = setup.options.budget;
  const double cap = setup.is_online() ? kOnlineCapSeconds : kInfinity;
  return setup.chooses_batch() && !budget.epochs && setup.actions > 0 ? budget.seconds.value_or(cap)
                                                                      : kInfinity;
}

double least_horizon(const Setup& setup) {
  const bool may_shrink = setup.is_online() && setup.options.look_ahead == 0;
  return may_shrink ? std::min<double>(kLookAhead.least_steps, setup.look_ahead) : setup.look_ahead;
}

/// A power of two, so that few sizes are ever compiled.
int plans_within(const Setup& setup, double plans) {
  return plans >= setup.members
             ? setup.members
             : static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(plans, 1.0))));
}

} // namespace

int likely_affordable_plans(const Task& task, const Setup& setup, const PlannerContext& context) {
  const Execution& execution = setup.options.execution;
  const double seconds = fitting_seconds(setup);
  const DeviceKind named = named_device(execution);
  if (seconds == kInfinity || seconds == 0 || named == DeviceKind::Gpu || execution.ranks != nullptr) {
    return setup.members;
  }
  const int cores = execution.threads > 0 ? execution.threads : usable_cores();
  const double epoch =
      3 * work(task.exact_step()) * least_horizon(setup) * setup.samples / (kFit.core_additions * cores);
  const int plans = plans_within(setup, seconds / (kFit.least_epochs * epoch));
  return plans < setup.members && named == DeviceKind::Auto && context.why_no_gpu().empty() ? setup.members
                                                                                            : plans;
}

int affordable_plans(const Setup& setup, const Costs& costs) {
  const double seconds = fitting_seconds(setup);
  const double round =
      least_horizon(setup) * (kFit.least_epochs * costs.epoch * setup.members +
                              costs.evaluation * shape_round(setup, {}, 1).evaluated_rollouts(setup.members));
  return seconds > 0 && round > seconds ? plans_within(setup, setup.members * seconds / round)
                                        : setup.members;
}

double likely_network_seconds(const Trainer& trainer) {
  const TrainingJob& job = trainer.job();
  const auto weights = static_cast<double>(job.network->shape.weights());
  const double products = trainer.backend().kind == DeviceKind::Gpu
                              ? kFit.gpu_products
                              : kFit.core_products * trainer.backend().device->info().processors;
  const double rollouts = 3.0 * job.samples + job.network->evaluation_samples;
  return weights * (kFit.weight_seconds + rollouts * job.horizon / products);
}

} // namespace gradplan
