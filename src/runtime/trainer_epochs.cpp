// How a trainer runs its epochs: alone, as scenarios with one first step, or as one shard of some samples.

#include "runtime/reference/interpreted_kernels.hpp"
#include "runtime/shards/plan_squad.hpp"
#include "runtime/trace_range.hpp"
#include "runtime/trainer.hpp"

#include <algorithm>

namespace gradplan {

kernel::TrainArguments Trainer::arguments_for(const Launch& launch) {
  const Shard& shard = posting_.shard;
  kernel::TrainArguments arguments{};
  arguments.common = kernel_->prepare(teams_, launch.start);
  arguments.common.plan_slots = plan_slots();
  arguments.common.plans = shard.plans;
  arguments.common.samples = shard.samples;
  arguments.common.horizon = launch.horizon;
  arguments.common.seed = job_.seed;
  arguments.common.epoch = launch.first_epoch;
  arguments.parameters = arrays_[Parameters].output();
  arguments.first_moments = arrays_[FirstMoments].output();
  arguments.second_moments = arrays_[SecondMoments].output();
  arguments.settings = arrays_[Settings].output();
  arguments.rates = arrays_[Rates].input();
  arguments.lower = lower_.input();
  arguments.upper = upper_.input();
  arguments.partial = partial_.output();
  arguments.chunks = chunks_;
  arguments.epochs = launch.epochs;
  arguments.segment = std::min(segment_, launch.horizon);
  arguments.tied = job_.tied ? 1 : 0;
  arguments.risk_parameter = job_.risk_parameter;
  arguments.cut = cut_;
  arguments.first_plan = shard.first_plan;
  arguments.first_sample = shard.first_sample;
  arguments.all_samples = job_.samples;
  return arguments;
}

void Trainer::add_age(int epochs) {
  TiledArray& settings = arrays_[Settings];
  for (int plan = 0; job_.rule == kernel::Rule::Adam && plan < settings.padded_rows(); ++plan) {
    settings.set(plan, kernel::Age, settings.get(plan, kernel::Age) + epochs);
  }
}

void Trainer::run_alone(const Launch& launch) {
  const kernel::TrainArguments arguments = arguments_for(launch);
  kernel_->launch(teams_, form_.shared_plan, &arguments);
  add_age(launch.epochs);
}

/// Every shard takes the same step from the same sum, so the plans never travel.
void Trainer::run_with_sums(const Launch& launch) {
  GradientSum& sum = posting_.member->gradient_sum(posting_.members);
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
    sum.add_up(gradient_, posting_.shard.plans);
    kernel_->enqueue(teams_, true, &update);
  }
  backend_.device->finish();
  add_age(launch.epochs);
}

/// The scenarios' mean gradient moves the first step of all of them; the first plan keeps its moments.
void Trainer::update_first_step() {
  auto& [parameters, first_moments, second_moments, settings, rates] = arrays_;
  const auto sum_over_shards = [&] {
    if (posting_.member != nullptr) {
      posting_.member->link().sum(std::span(first_step_), posting_.members);
    }
  };
  for (int slot = 0; slot < step_slots(); ++slot) {
    first_step_[slot] = 0;
    for (int plan = 0; plan < posting_.shard.plans; ++plan) {
      first_step_[slot] += partial_.get(plan, slot) / job_.plans;
    }
  }
  sum_over_shards();
  // The shard with the first plan takes the step, and the others learn of it through a sum with zeros.
  if (posting_.shard.first_plan > 0) {
    std::ranges::fill(first_step_, 0);
  }
  for (int slot = 0; posting_.shard.first_plan == 0 && slot < step_slots(); ++slot) {
    const double gradient = first_step_[slot];
    const std::int64_t at = slot_of(0) + slot;
    double first = first_moments.slots() > 0 ? first_moments.get(0, at) : 0;
    double second = second_moments.get(0, at);
    const double rate = rates.get(0, slot);
    const double age = std::max(settings.get(0, kernel::Age), 1.0);
    const double step = rate < 0 ? gradient : host_ascent(job_.rule, gradient, first, second, age);
    if (first_moments.slots() > 0) {
      first_moments.set(0, at, first);
    }
    second_moments.set(0, at, second);
    first_step_[slot] = std::clamp(parameters.get(0, at) + rate * step, job_.lower[slot], job_.upper[slot]);
  }
  sum_over_shards();
  for (int plan = 0; plan < posting_.shard.plans; ++plan) {
    parameters.write(plan, slot_of(0), first_step_);
  }
}

void Trainer::run_shard(const Launch& launch) {
  if (!job_.tied) {
    posting_.by_samples ? run_with_sums(launch) : run_alone(launch);
  }
  for (int epoch = 0; job_.tied && epoch < launch.epochs; ++epoch) {
    run_alone({launch.start, launch.horizon, launch.first_epoch, 1});
    update_first_step();
  }
}

void Trainer::run(std::span<const double> start, int horizon, unsigned first_epoch, int epochs) {
  const TraceRange range("train");
  const Launch launch{start, horizon, first_epoch, epochs};
  squad_ ? squad_->run(*this, launch) : run_shard(launch);
}

} // namespace gradplan
