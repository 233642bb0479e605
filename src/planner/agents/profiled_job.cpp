#include "planner/agents/profiled_job.hpp"

#include "engine/round/plan_rates.hpp"
#include "planner/agents/profiled_rounds.hpp"
#include "planner/execution/precision.hpp"
#include "planner/population/network_design.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/widening.hpp"

#include <gradplan/error.hpp>

namespace gradplan {
namespace {

constexpr double kTimedPlanRate = 0.01;
constexpr double kTimedNetworkRate = 1e-4;

void fill_with_plans(Trainer& trainer, const Task& task, double rate) {
  const TrainingJob& job = trainer.job();
  Random random(job.seed);
  std::vector<double> steps(task.slots().size() * job.horizon);
  for (int plan = 0; plan < job.members; ++plan) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const auto [lower, upper] = task.slots()[at % job.actions].start_range();
      steps[at] = random.between(lower, upper);
    }
    trainer.store(ParameterStore::kPolicy).write(plan, steps);
    set_rates(trainer, plan, std::vector(job.actions, rate));
    write_settings(spaces::kPlans, standard_values(spaces::kPlans), trainer.settings(), plan);
    trainer.settings().set(plan, kernel::Discount, task.model().discount);
  }
}

void fill_with_networks(Trainer& trainer, const Task& task, const NetworkDesign& design) {
  Random random(0);
  std::vector<double> policy;
  flatten(design.draw(1, 1, random), lay_out(design.job().network->shape, trainer.backend()), policy);
  for (int row = 0; row < trainer.job().members; ++row) {
    trainer.store(ParameterStore::kPolicy).write(row, policy);
    write_settings(spaces::kNetworks, standard_values(spaces::kNetworks), trainer.settings(), row);
    trainer.settings().set(row, kernel::Rate, kTimedNetworkRate);
    trainer.settings().set(row, kernel::Discount, task.model().discount);
  }
}

} // namespace

ProfiledJob profiled_job(const Task& task, PlanOptions options, const Backend* device) {
  options.optimizer = options.optimizer.value_or(Optimizer::RmsProp);
  const double rate = options.learning_rate.emplace(options.learning_rate.value_or(kTimedPlanRate));
  options.execution.device = named_device(options.execution);
  Setup setup(task, options);
  const auto widen = [&](double weights) {
    if (device != nullptr) {
      widen_for(*device, task, setup, weights);
    }
  };
  if (!setup.is_network()) {
    widen(0);
    return {placement_job(task, setup, plan_job(task, setup)),
            [&task, rate](Trainer& trainer) { fill_with_plans(trainer, task, rate); }};
  }
  const NetworkDesign design(task, setup);
  widen(design.job().network->shape.weights());
  return {placement_job(task, setup, design.job_for(setup)),
          [&task, design](Trainer& trainer) { fill_with_networks(trainer, task, design); }};
}

Profile profile_model(const Model& model, const ProfileOptions& given, const OpenBackend& open) {
  if (trained_kind(given.plan) == PolicyKind::Value) {
    throw Error(Error::Kind::Usage, "a value function has no kernels to profile; choose a plan or a network");
  }
  const Task task(checked_model(model), !given.plan.ignore_invariants, trains_network(given.plan));
  ProfileOptions options = given;
  options.plan.execution.precision = choose_precision(task, given.plan.execution);
  const auto job_at = [&](int batch) {
    PlanOptions plan = options.plan;
    if (batch > 0) {
      plan.plans = plan.samples = 0;
      plan.batch = batch;
    }
    return profiled_job(task, plan);
  };
  const auto job_on = [&](const Backend& device) {
    PlanOptions plan = options.plan;
    plan.execution.on_warning = nullptr; // The usual job has given them.
    return profiled_job(task, plan, &device);
  };
  const auto rounds = [&](const Backend& device, double seconds) {
    return profile_rounds(model, options.plan, device, seconds);
  };
  return profile_job(task, {job_at, job_on, rounds}, options, open);
}

} // namespace gradplan
