// How a trainer runs its epochs: alone, as scenarios with one first step, or as one shard of some samples.

#include "core/trace_range.hpp"
#include "engine/plan_trainer.hpp"
#include "engine/shards/device_group.hpp"
#include "kernel/optimizer.hpp"
#include "runtime/reference/interpreted_kernels.hpp"

#include <algorithm>

namespace gradplan {

kernel::TrainArguments PlanTrainer::arguments_for(const Launch& launch) {
  const Shard& shard = assignment_.shard;
  kernel::TrainArguments arguments{};
  arguments.common = kernel_->prepare(teams_, launch.start.state);
  arguments.common.plan_slots = plan_slots();
  arguments.common.plans = shard.members;
  arguments.common.samples = shard.samples;
  arguments.common.horizon = launch.start.horizon;
  arguments.common.seed = job().seed;
  arguments.common.epoch = launch.first_epoch;
  arguments.parameters = store_[Part::Parameters].output();
  arguments.first_moments = store_[Part::FirstMoments].output();
  arguments.second_moments = store_[Part::SecondMoments].output();
  arguments.settings = store_[Part::Settings].output();
  arguments.rates = store_[Part::Rates].input();
  arguments.lower = lower_.input();
  arguments.upper = upper_.input();
  arguments.partial = partial_.output();
  arguments.chunks = chunks_;
  arguments.epochs = launch.epochs;
  arguments.segment = std::min(segment_, launch.start.horizon);
  arguments.tied = job().tied ? 1 : 0;
  arguments.risk_parameter = job().objective.parameter;
  arguments.cut = launch.cut;
  arguments.first_plan = shard.first_member;
  arguments.first_sample = shard.first_sample;
  arguments.all_samples = job().samples;
  return arguments;
}

void PlanTrainer::add_age(int epochs) {
  TiledArray& settings = store_[Part::Settings];
  for (int plan = 0; job().rule == kernel::Rule::Adam && plan < settings.padded_rows(); ++plan) {
    settings.set(plan, kernel::Age, settings.get(plan, kernel::Age) + epochs);
  }
}

void PlanTrainer::run_alone(const Launch& launch) {
  const kernel::TrainArguments arguments = arguments_for(launch);
  kernel_->launch(teams_, code_.form.shared_plan, &arguments);
  add_age(launch.epochs);
}

/// Every shard takes the same step from the same sum, so plans are never sent between them.
void PlanTrainer::run_with_sums(const Launch& launch) {
  GradientSum& sum = assignment_.device->gradient_sum(assignment_.devices);
  kernel::TrainArguments gradient = arguments_for(launch);
  gradient.epochs = 1;
  gradient.part = kernel::EpochPart::Gradient;
  gradient.gradient = gradient_.output();
  kernel::TrainArguments update = gradient;
  update.part = kernel::EpochPart::Update;
  update.partial = gradient.gradient;
  update.chunks = 1;
  for (; update.age < launch.epochs; ++update.age, ++gradient.common.epoch) {
    kernel_->enqueue(teams_, true, &gradient);
    sum.add_up(gradient_, assignment_.shard.members);
    kernel_->enqueue(teams_, true, &update);
  }
  backend().device->finish();
  add_age(launch.epochs);
}

/// The scenarios' mean gradient moves the first step of all of them; the first plan keeps its moments.
void PlanTrainer::update_first_step() {
  auto& [parameters, first_moments, second_moments, settings, rates, norms, heads] = store_.parts;
  const auto sum_over_shards = [&] {
    if (assignment_.device != nullptr) {
      assignment_.device->link().sum(std::span(first_step_), assignment_.devices);
    }
  };
  for (int slot = 0; slot < job().step_slots(); ++slot) {
    first_step_[slot] = 0;
    for (int plan = 0; plan < assignment_.shard.members; ++plan) {
      first_step_[slot] += partial_.get(plan, slot) / job().members;
    }
  }
  sum_over_shards();
  // The shard with the first plan takes the step, and a sum with zeros broadcasts it.
  if (assignment_.shard.first_member > 0) {
    std::ranges::fill(first_step_, 0);
  }
  for (int slot = 0; assignment_.shard.first_member == 0 && slot < job().step_slots(); ++slot) {
    const double gradient = first_step_[slot];
    const std::int64_t at = job().slot_of(0) + slot;
    double first = first_moments.slots() > 0 ? first_moments.get(0, at) : 0;
    double second = second_moments.get(0, at);
    const double rate = rates.get(0, slot);
    const double age = std::max(settings.get(0, kernel::Age), 1.0);
    const double step =
        rate < 0 ? gradient
                 : kernel::ascent(job().rule, gradient, first, second, kernel::adam_correction(age));
    if (first_moments.slots() > 0) {
      first_moments.set(0, at, first);
    }
    second_moments.set(0, at, second);
    first_step_[slot] = std::clamp(parameters.get(0, at) + rate * step, job().lower[slot], job().upper[slot]);
  }
  sum_over_shards();
  for (int plan = 0; plan < assignment_.shard.members; ++plan) {
    parameters.write(plan, job().slot_of(0), first_step_);
  }
}

void PlanTrainer::train(const Launch& launch) {
  const TraceRange range("train");
  if (!job().tied) {
    assignment_.by_samples ? run_with_sums(launch) : run_alone(launch);
  }
  for (int epoch = 0; job().tied && epoch < launch.epochs; ++epoch) {
    run_alone({launch.start, launch.members, launch.first_epoch, 1, launch.cut});
    update_first_step();
  }
}

} // namespace gradplan
