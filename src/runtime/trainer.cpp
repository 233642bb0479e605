#include "runtime/trainer.hpp"

#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"
#include "runtime/trace_range.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// On the CPU a shared plan's samples are summed in this many chunks whatever the number of threads, so
/// that the sum has the same bits on all of them.
constexpr int kCpuChunks = 16;
/// Whether lanes are better spent on one plan's samples than on different plans.
bool shares_plan(const Backend& backend, const TrainingJob& job) {
  if (backend.kind == DeviceKind::Reference || job.tied || job.samples == 1) {
    return false;
  }
  const int lanes = backend.device->info().vector_bytes / static_cast<int>(backend.scalar_bytes());
  return backend.kind == DeviceKind::Gpu ? job.plans < 1024
                                         : job.plans < 2 * lanes && job.samples > job.plans;
}

/// A step's values for all the slots of a plan, after a value for its level.
std::vector<double> repeated(std::span<const double> step, double level, std::int64_t slots) {
  std::vector<double> values(slots, level);
  for (std::int64_t slot = kernel::kPlanHeader; slot < slots && !step.empty(); ++slot) {
    values[slot] = step[(slot - kernel::kPlanHeader) % step.size()];
  }
  return values;
}

} // namespace

Trainer::Trainer(const Backend& backend, const Program& step, TrainingJob job)
    : backend_(backend), job_(std::move(job)),
      form_{job_.rule, job_.risk, job_.multipliers || job_.risk != kernel::Risk::Mean,
            shares_plan(backend, job_), job_.samples > 1} {
  const int rollouts = job_.plans * (form_.shared_plan ? job_.samples : 1);
  const Mapping mapping = job_.mapping ? *job_.mapping : choose_mapping(step, backend, rollouts);
  sweeps_ =
      make_sweeps(mapping.unrolled ? unroll(step) : step, step_slots(), job_.risk != kernel::Risk::Mean);
  plan_memory(backend.kind == DeviceKind::Reference
                  ? KernelBody{mapping, sizes_of(sweeps_.forward, step_slots()), {}, {}}
                  : emit_training(sweeps_, step_slots(), mapping));
}

int Trainer::tiles(int count) const {
  return (count + plan_.body.mapping.lanes - 1) / plan_.body.mapping.lanes;
}

std::int64_t Trainer::plan_slots() const {
  constexpr int kWidestTile = 32;
  return form_.shared_plan ? (slot_of(job_.horizon) / kWidestTile + 1) * kWidestTile : slot_of(job_.horizon);
}

void Trainer::plan_memory(KernelBody body) {
  const KernelSizes& sizes = body.sizes;
  const Mapping& mapping = body.mapping;
  const double tape_bytes = 1.0 * job_.horizon * sizes.tape * mapping.lanes * mapping.scalar_bytes();
  segment_ = job_.horizon;
  if (tape_bytes > job_.tape_bytes) {
    // The length at which the tape and the checkpoints take the same room.
    const double balanced = std::sqrt(1.0 * job_.horizon * sizes.state / sizes.tape);
    segment_ =
        std::min(segment_, (static_cast<int>(balanced) / kernel::kNoiseSteps + 1) * kernel::kNoiseSteps);
  }
  form_.checkpoints = segment_ < job_.horizon || backend_.kind == DeviceKind::Reference;
  std::int64_t slots = std::int64_t{segment_} * sizes.tape;
  slots += form_.checkpoints ? std::int64_t{job_.horizon / segment_ + 1} * sizes.state : 0;
  slots += form_.shared_plan && mapping.gpu ? 0 : plan_slots();
  const std::int64_t staged_slots = slots + (form_.shared_plan ? 0 : 3 * plan_slots());
  form_.staged =
      fits_in_shared(backend_, mapping, sizes.work_with_inputs(true) + staged_slots, mapping.resident_blocks);
  plan_ = plan_kernel(backend_, std::move(body), &form_, form_.staged ? staged_slots : slots);
}

void Trainer::load() {
  if (kernel_) {
    return;
  }
  const Mapping& mapping = plan_.body.mapping;
  const int lanes = form_.shared_plan ? 1 : mapping.lanes;
  const bool two_moments = job_.rule == kernel::Rule::Adam || job_.rule == kernel::Rule::Adadelta;
  const double plan_bytes = 1.0 * static_cast<double>(plan_slots()) * mapping.scalar_bytes();
  const double copies = form_.shared_plan ? (two_moments ? 5.0 : 4.0) * job_.plans + 2
                                          : (two_moments ? 3.0 : 2.0) * tiles(job_.plans) * lanes;
  backend_.require_memory(copies * plan_bytes + static_cast<double>(plan_.scratch_slots) * mapping.lanes *
                                                    mapping.scalar_bytes(),
                          "training");
  parameters_ = TiledArray(backend_, job_.plans, plan_slots(), lanes);
  second_moments_ = TiledArray(backend_, job_.plans, plan_slots(), lanes);
  first_moments_ = TiledArray(backend_, job_.plans, two_moments ? plan_slots() : 0, lanes);
  settings_ = TiledArray(backend_, job_.plans, kernel::kPlanSettingCount, lanes);
  rates_ = TiledArray(backend_, job_.plans, form_.shared_plan ? plan_slots() : step_slots(), lanes);
  lower_ =
      TiledArray(backend_, form_.shared_plan ? repeated(job_.lower, -kInfinity, plan_slots()) : job_.lower);
  upper_ =
      TiledArray(backend_, form_.shared_plan ? repeated(job_.upper, kInfinity, plan_slots()) : job_.upper);
  kernel_.emplace(backend_, plan_,
                  plan_.source.empty() ? interpret_training(sweeps_, plan_.body.sizes, form_) : nullptr);
  if (form_.shared_plan) {
    constexpr double kMostPartialBytes = 1e9;
    const int wanted =
        mapping.gpu ? kernel_->most_teams() / job_.plans : (kCpuChunks + job_.plans - 1) / job_.plans;
    const double affordable = (mapping.gpu ? 8 : 1) * kMostPartialBytes / plan_bytes / job_.plans;
    const int most = std::max(1, static_cast<int>(std::min<double>(wanted, affordable)));
    const int waves = (tiles(job_.samples) + most - 1) / most;
    chunks_ = (tiles(job_.samples) + waves - 1) / waves;
  }
  partial_ = form_.shared_plan ? TiledArray(backend_, job_.plans * chunks_, plan_slots())
                               : TiledArray(backend_, job_.plans, job_.tied ? step_slots() : 0, lanes);
  teams_ = std::min(kernel_->most_teams(), form_.shared_plan ? job_.plans * chunks_ : tiles(job_.plans));
  set_neutral_settings();
}

void Trainer::clear() {
  for (TiledArray* array : {&parameters_, &first_moments_, &second_moments_, &settings_, &rates_}) {
    array->clear();
  }
  set_neutral_settings();
}

void Trainer::set_neutral_settings() {
  for (int plan = 0; plan < settings_.padded_rows(); ++plan) {
    for (const kernel::Setting setting : {kernel::Sharpness, kernel::Penalty, kernel::Discount}) {
      settings_.set(plan, setting, 1);
    }
  }
}

void Trainer::set_rates(int plan, std::span<const double> rates) {
  if (form_.shared_plan) {
    rates_.write(plan, 0, repeated(rates, job_.risk == kernel::Risk::Mean ? 0 : -1, plan_slots()));
  } else {
    rates_.write(plan, 0, rates);
  }
}

void Trainer::forget(int plan) {
  first_moments_.fill(plan, 0, first_moments_.slots(), 0);
  second_moments_.fill(plan, 0, second_moments_.slots(), 0);
  settings_.set(plan, kernel::Age, 0);
}

void Trainer::copy_plan(int from, int to, int horizon) {
  for (TiledArray* array : {&parameters_, &first_moments_, &second_moments_}) {
    array->copy_row(from, to, std::min(array->slots(), slot_of(horizon)));
  }
  settings_.set(to, kernel::Age, settings_.get(from, kernel::Age));
}

void Trainer::shift(int horizon) {
  for (TiledArray* array : {&parameters_, &first_moments_, &second_moments_}) {
    if (array->slots() > 0 && horizon > 1) {
      array->move_back(slot_of(1), slot_of(0), slot_of(horizon) - slot_of(1));
    }
  }
}

void Trainer::launch(std::span<const double> start, int horizon, unsigned first_epoch, int epochs) {
  kernel::TrainArguments arguments{};
  arguments.common = kernel_->prepare(teams_, start);
  arguments.common.plan_slots = plan_slots();
  arguments.common.plans = job_.plans;
  arguments.common.samples = job_.samples;
  arguments.common.horizon = horizon;
  arguments.common.seed = job_.seed;
  arguments.common.epoch = first_epoch;
  arguments.parameters = parameters_.output();
  arguments.first_moments = first_moments_.output();
  arguments.second_moments = second_moments_.output();
  arguments.settings = settings_.output();
  arguments.rates = rates_.input();
  arguments.lower = lower_.input();
  arguments.upper = upper_.input();
  arguments.partial = partial_.output();
  arguments.chunks = chunks_;
  arguments.epochs = epochs;
  arguments.segment = std::min(segment_, horizon);
  arguments.tied = job_.tied ? 1 : 0;
  arguments.risk_parameter = job_.risk_parameter;
  arguments.cut = cut_;
  kernel_->launch(teams_, form_.shared_plan, &arguments);
  for (int plan = 0; job_.rule == kernel::Rule::Adam && plan < settings_.padded_rows(); ++plan) {
    settings_.set(plan, kernel::Age, settings_.get(plan, kernel::Age) + epochs);
  }
}

/// The scenarios' mean gradient moves the first step of all of them; the first plan keeps its moments.
void Trainer::update_first_step() {
  for (int slot = 0; slot < step_slots(); ++slot) {
    double gradient = 0;
    for (int plan = 0; plan < job_.plans; ++plan) {
      gradient += partial_.get(plan, slot) / job_.plans;
    }
    const std::int64_t at = slot_of(0) + slot;
    double first = first_moments_.slots() > 0 ? first_moments_.get(0, at) : 0;
    double second = second_moments_.get(0, at);
    const double rate = rates_.get(0, slot);
    const double age = std::max(settings_.get(0, kernel::Age), 1.0);
    const double step = rate < 0 ? gradient : host_ascent(job_.rule, gradient, first, second, age);
    if (first_moments_.slots() > 0) {
      first_moments_.set(0, at, first);
    }
    second_moments_.set(0, at, second);
    const double value = std::clamp(parameters_.get(0, at) + rate * step, job_.lower[slot], job_.upper[slot]);
    for (int plan = 0; plan < job_.plans; ++plan) {
      parameters_.set(plan, at, value);
    }
  }
}

void Trainer::run(std::span<const double> start, int horizon, unsigned first_epoch, int epochs) {
  const TraceRange range("train");
  if (!job_.tied) {
    launch(start, horizon, first_epoch, epochs);
  }
  for (int epoch = 0; job_.tied && epoch < epochs; ++epoch) {
    launch(start, horizon, first_epoch, 1);
    update_first_step();
  }
}

} // namespace gradplan
