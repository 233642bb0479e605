#include "engine/plan_trainer.hpp"

#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "core/trace_range.hpp"
#include "engine/shards/device_group.hpp"
#include "kernel/optimizer.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// On the CPU a shared plan's samples are summed in this many chunks whatever the number of threads, so
/// that the sum has the same bits on all of them.
constexpr int kCpuSampleChunks = 16;
/// Whether lanes are better spent on one plan's samples than on different plans.
bool shares_plan(const Backend& backend, const Shard& shard, bool tied) {
  if (backend.kind == DeviceKind::Reference || tied || shard.samples == 1) {
    return false;
  }
  const int lanes = backend.device->info().vector_bytes / static_cast<int>(backend.scalar_bytes());
  return backend.kind == DeviceKind::Gpu ? shard.members < 1024
                                         : shard.members < 2 * lanes && shard.samples > shard.members;
}

/// A step's values for all the slots of a plan, after a value for its level.
TiledArray repeated(const Backend& backend, std::span<const double> step, double level, std::int64_t slots) {
  TiledArray values(backend, 1, slots);
  values.fill(0, 0, step.empty() ? slots : kernel::kPlanHeader, level);
  for (std::int64_t slot = kernel::kPlanHeader; slot < slots && !step.empty(); slot += std::ssize(step)) {
    values.write(0, slot, step.first(std::min<std::size_t>(step.size(), slots - slot)));
  }
  values.leave_on_device();
  return values;
}

} // namespace

PlanTrainer::PlanTrainer(const Backend& backend, TrainingJob given, const Assignment& assignment)
    : Trainer({backend}, std::move(given)), assignment_(assignment),
      round_(backend, job().rounds_on_device && job().rule == kernel::Rule::Adam &&
                          assignment.device == nullptr && !job().tied) {
  const Shard& shard = assignment.shard;
  const bool shared_plan =
      assignment.shared_plan.value_or(assignment.by_samples || shares_plan(backend, shard, job().tied));
  code_.form = {job().rule, job().risk(), job().multipliers > 0 || job().has_risk(), shared_plan,
                job().samples > 1};
  const int rollouts = shard.members * (shared_plan ? shard.samples : 1);
  const Mapping mapping =
      job().mapping ? *job().mapping
                    : choose_mapping(job().step, backend, rollouts, shared_plan ? shard.members : 1);
  const bool may_have_prologue = shared_plan && backend.kind != DeviceKind::Reference;
  code_.sweeps = make_sweeps(mapping.unrolled ? unroll(job().step) : job().step, job().step_slots(),
                             job().has_risk(), may_have_prologue ? job().samples : 1);
  code_.lanes = shared_plan ? "samples" : "plans";
  map_to(mapping);
}

void PlanTrainer::map_to(const Mapping& mapping) {
  plan_memory(kernel_body(backend(), code_.sweeps.forward, &code_.sweeps.backward, job().step_slots(),
                          mapping, mapping.gpu, code_.sweeps.prologue));
  code_.notes = std::string(code_.form.staged ? ", tape in shared memory" : "") +
                (mapping.unrolled ? ", unrolled" : "") + (code_.form.checkpoints ? ", checkpoints" : "") +
                (code_.plan.body.sizes.prepared > 0 ? ", prologue" : "");
}

std::int64_t PlanTrainer::plan_slots() const {
  constexpr int kWidestTile = 32;
  return code_.form.shared_plan ? (job().slot_of(job().horizon) / kWidestTile + 1) * kWidestTile
                                : job().slot_of(job().horizon);
}

void PlanTrainer::plan_memory(KernelBody body) {
  const KernelSizes& sizes = body.sizes;
  const Mapping& mapping = body.mapping;
  const double tape_bytes = 1.0 * job().horizon * sizes.tape * mapping.lanes * mapping.scalar_bytes();
  segment_ = job().horizon;
  // The whole grid is the only team, so it has more room if the card does.
  const double most_bytes =
      mapping.grid ? std::min(16 * job().tape_bytes, static_cast<double>(backend().device->free_bytes()) / 2)
                   : job().tape_bytes;
  if (tape_bytes > most_bytes) {
    // The length at which the tape and the checkpoints take the same room.
    const double balanced = std::sqrt(1.0 * job().horizon * sizes.state / sizes.tape);
    segment_ =
        std::min(segment_, (static_cast<int>(balanced) / kernel::kNoiseSteps + 1) * kernel::kNoiseSteps);
  }
  code_.form.checkpoints = segment_ < job().horizon || backend().kind == DeviceKind::Reference;
  std::int64_t slots = std::int64_t{segment_} * sizes.tape;
  slots += code_.form.checkpoints ? std::int64_t{job().horizon / segment_ + 1} * sizes.state : 0;
  slots += code_.form.shared_plan && mapping.gpu ? 0 : plan_slots();
  const std::int64_t staged_slots = slots + (code_.form.shared_plan ? 0 : 3 * plan_slots());
  code_.form.staged = fits_in_shared(backend(), mapping, sizes.work_with_inputs(true) + staged_slots,
                                     mapping.resident_blocks);
  code_.plan = plan_kernel(backend(), std::move(body), &code_.form, code_.form.staged ? staged_slots : slots);
}

void PlanTrainer::load() {
  const int plans = assignment_.shard.members;
  const Mapping& mapping = code_.plan.body.mapping;
  const int lanes = code_.form.shared_plan ? 1 : mapping.lanes;
  const bool two_moments = kernel::has_first_moment(job().rule);
  const double plan_bytes = 1.0 * static_cast<double>(plan_slots()) * mapping.scalar_bytes();
  const double copies = code_.form.shared_plan
                            ? (two_moments ? 5.0 : 4.0) * assignment_.rows + 2
                            : (two_moments ? 3.0 : 2.0) * code_.plan.tiles(assignment_.rows) * lanes;
  const std::int64_t prepared_slots = std::int64_t{job().horizon} * code_.plan.body.sizes.prepared;
  const double prepared_bytes = 1.0 * plans * static_cast<double>(prepared_slots) * mapping.scalar_bytes();
  backend().require_memory(copies * plan_bytes + prepared_bytes +
                               static_cast<double>(code_.plan.scratch_slots) * mapping.lanes *
                                   mapping.scalar_bytes(),
                           "training");
  store_[Part::Parameters] = TiledArray(backend(), assignment_.rows, plan_slots(), lanes);
  store_[Part::SecondMoments] = TiledArray(backend(), assignment_.rows, plan_slots(), lanes);
  store_[Part::FirstMoments] = TiledArray(backend(), assignment_.rows, two_moments ? plan_slots() : 0, lanes);
  store_[Part::Settings] = TiledArray(backend(), assignment_.rows, kernel::kPlanSettingCount, lanes);
  store_[Part::Rates] = TiledArray(backend(), assignment_.rows,
                                   code_.form.shared_plan ? plan_slots() : job().step_slots(), lanes);
  const auto bounds = [&](std::span<const double> step, double level) {
    return code_.form.shared_plan ? repeated(backend(), step, level, plan_slots())
                                  : TiledArray(backend(), step);
  };
  lower_ = bounds(job().lower, -kInfinity);
  upper_ = bounds(job().upper, kInfinity);
  kernel_.emplace(backend(), code_.plan,
                  code_.plan.source.empty()
                      ? interpret_training(code_.sweeps, code_.plan.body.sizes, code_.form)
                      : nullptr,
                  [this](const Mapping& smaller) { map_to(smaller); });
  partial_ = TiledArray(backend(), plans, job().tied ? job().step_slots() : 0, lanes);
  prepared_ = TiledArray(backend(), plans, prepared_slots);
  divide(1);
  first_step_.resize(job().tied ? job().step_slots() : 0);
  if (assignment_.by_samples) {
    gradient_ = TiledArray(backend(), plans, plan_slots());
    assignment_.device->gradient_sum(assignment_.devices);
  }
  round_.load();
  store_.step_slots = job().step_slots();
  store_.header = kernel::kPlanHeader;
  set_neutral(settings());
}

/// Shares the plans, or chunks of their samples, among the teams.
void PlanTrainer::divide(int pooled) {
  constexpr double kMostPartialBytes = 1e9;
  const Mapping& mapping = code_.plan.body.mapping;
  const int plans = assignment_.shard.members / pooled;
  pooled_ = pooled;
  if (!code_.form.shared_plan) {
    teams_ = std::min(kernel_->most_teams(), code_.plan.tiles(plans));
    return;
  }
  const int tiles = code_.plan.tiles(assignment_.shard.samples * pooled);
  const double plan_bytes = 1.0 * static_cast<double>(plan_slots()) * mapping.scalar_bytes();
  const int wanted = mapping.gpu ? kernel_->most_teams() / plans : (kCpuSampleChunks + plans - 1) / plans;
  const double affordable = (mapping.gpu ? 8 : 1) * kMostPartialBytes / plan_bytes / plans;
  const int most = std::max(1, static_cast<int>(std::min<double>(wanted, affordable)));
  const int waves = (tiles + most - 1) / most;
  chunks_ = (tiles + waves - 1) / waves;
  partial_.grow(backend(), plans * chunks_, plan_slots(), 1);
  teams_ = std::min(kernel_->most_teams(), plans * chunks_);
}

kernel::TrainArguments PlanTrainer::arguments_for(const Launch& launch) {
  const Shard& shard = assignment_.shard;
  kernel::TrainArguments arguments{};
  arguments.common =
      kernel_->prepare(teams_, launch.start.particles.empty() ? launch.start.state
                                                              : launch.start.particle(launch.first_epoch));
  arguments.common.plan_slots = plan_slots();
  arguments.common.plans = shard.members / pooled_;
  arguments.common.samples = shard.samples * pooled_;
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
  arguments.prepared = prepared_.output();
  arguments.chunks = chunks_;
  arguments.epochs = launch.epochs;
  arguments.segment = std::min(segment_, launch.start.horizon);
  arguments.tied = job().tied ? 1 : 0;
  arguments.risk_parameter = job().objective.parameter;
  arguments.cut = launch.cut;
  arguments.first_plan = shard.first_member;
  arguments.first_sample = shard.first_sample;
  arguments.all_samples = job().samples * pooled_;
  return arguments;
}

void PlanTrainer::add_age(int epochs) {
  TiledArray& settings = store_[Part::Settings];
  if (job().rule == kernel::Rule::Adam) {
    round_.age({round_.writes(settings, 0), settings.padded_rows(), epochs});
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
  if (launch.pooled != pooled_) {
    divide(launch.pooled);
  }
  // Under a belief, each epoch starts from another particle.
  const int together = launch.start.particles.empty() ? std::max(launch.epochs, 1) : 1;
  for (int done = 0; !job().tied && done < std::max(launch.epochs, 1); done += together) {
    Launch part = launch;
    part.first_epoch += done;
    part.epochs = std::min(together, launch.epochs);
    assignment_.by_samples ? run_with_sums(part) : run_alone(part);
  }
  for (int epoch = 0; job().tied && epoch < launch.epochs; ++epoch) {
    run_alone({launch.start, launch.members, launch.first_epoch, 1, launch.cut});
    update_first_step();
  }
}

} // namespace gradplan
