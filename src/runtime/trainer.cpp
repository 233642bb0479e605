#include "runtime/trainer.hpp"

#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"
#include "runtime/shards/plan_squad.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// On the CPU a shared plan's samples are summed in this many chunks whatever the number of threads, so
/// that the sum has the same bits on all of them.
constexpr int kCpuChunks = 16;
/// Whether lanes are better spent on one plan's samples than on different plans.
bool shares_plan(const Backend& backend, const Shard& shard, bool tied) {
  if (backend.kind == DeviceKind::Reference || tied || shard.samples == 1) {
    return false;
  }
  const int lanes = backend.device->info().vector_bytes / static_cast<int>(backend.scalar_bytes());
  return backend.kind == DeviceKind::Gpu ? shard.plans < 1024
                                         : shard.plans < 2 * lanes && shard.samples > shard.plans;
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
    : backend_(backend), job_(std::move(job)), posting_{{0, job_.plans, 0, job_.samples}}, rows_(job_.plans) {
  if (backend.fleet) {
    Division division = backend.fleet->divide(job_.plans, job_.samples, !job_.tied);
    posting_ = {division.shards.front(), false, division.by_samples, &backend.fleet->leader(),
                static_cast<int>(division.shards.size())};
    squad_ = std::make_unique<PlanSquad>(backend.fleet, std::move(division), step);
  }
  posting_.shared_plan = posting_.by_samples || shares_plan(backend, posting_.shard, job_.tied);
  prepare(step);
}

Trainer::Trainer(const Backend& backend, const Program& step, TrainingJob job, const Posting& posting)
    : backend_(backend), job_(std::move(job)), posting_(posting), rows_(posting.shard.plans) {
  prepare(step);
}

Trainer::Trainer(Trainer&& other) noexcept = default;
Trainer::~Trainer() = default;

void Trainer::prepare(const Program& step) {
  form_ = {job_.rule, job_.risk, job_.multipliers || job_.risk != kernel::Risk::Mean, posting_.shared_plan,
           job_.samples > 1};
  const int rollouts = posting_.shard.plans * (form_.shared_plan ? posting_.shard.samples : 1);
  const Mapping mapping = job_.mapping ? *job_.mapping : choose_mapping(step, backend_, rollouts);
  sweeps_ =
      make_sweeps(mapping.unrolled ? unroll(step) : step, step_slots(), job_.risk != kernel::Risk::Mean);
  plan_memory(backend_.kind == DeviceKind::Reference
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
  if (!kernel_) {
    squad_ ? squad_->load(*this) : load_shard();
  }
}

void Trainer::load_shard() {
  const int plans = posting_.shard.plans;
  const int samples = posting_.shard.samples;
  const Mapping& mapping = plan_.body.mapping;
  const int lanes = form_.shared_plan ? 1 : mapping.lanes;
  const bool two_moments = job_.rule == kernel::Rule::Adam || job_.rule == kernel::Rule::Adadelta;
  const double plan_bytes = 1.0 * static_cast<double>(plan_slots()) * mapping.scalar_bytes();
  const double copies = form_.shared_plan ? (two_moments ? 5.0 : 4.0) * rows_ + 2
                                          : (two_moments ? 3.0 : 2.0) * tiles(rows_) * lanes;
  backend_.require_memory(copies * plan_bytes + static_cast<double>(plan_.scratch_slots) * mapping.lanes *
                                                    mapping.scalar_bytes(),
                          "training");
  arrays_[Parameters] = TiledArray(backend_, rows_, plan_slots(), lanes);
  arrays_[SecondMoments] = TiledArray(backend_, rows_, plan_slots(), lanes);
  arrays_[FirstMoments] = TiledArray(backend_, rows_, two_moments ? plan_slots() : 0, lanes);
  arrays_[Settings] = TiledArray(backend_, rows_, kernel::kPlanSettingCount, lanes);
  arrays_[Rates] = TiledArray(backend_, rows_, form_.shared_plan ? plan_slots() : step_slots(), lanes);
  lower_ =
      TiledArray(backend_, form_.shared_plan ? repeated(job_.lower, -kInfinity, plan_slots()) : job_.lower);
  upper_ =
      TiledArray(backend_, form_.shared_plan ? repeated(job_.upper, kInfinity, plan_slots()) : job_.upper);
  kernel_.emplace(backend_, plan_,
                  plan_.source.empty() ? interpret_training(sweeps_, plan_.body.sizes, form_) : nullptr);
  if (form_.shared_plan) {
    constexpr double kMostPartialBytes = 1e9;
    const int wanted = mapping.gpu ? kernel_->most_teams() / plans : (kCpuChunks + plans - 1) / plans;
    const double affordable = (mapping.gpu ? 8 : 1) * kMostPartialBytes / plan_bytes / plans;
    const int most = std::max(1, static_cast<int>(std::min<double>(wanted, affordable)));
    const int waves = (tiles(samples) + most - 1) / most;
    chunks_ = (tiles(samples) + waves - 1) / waves;
  }
  partial_ = form_.shared_plan ? TiledArray(backend_, plans * chunks_, plan_slots())
                               : TiledArray(backend_, plans, job_.tied ? step_slots() : 0, lanes);
  teams_ = std::min(kernel_->most_teams(), form_.shared_plan ? plans * chunks_ : tiles(plans));
  first_step_.resize(job_.tied ? step_slots() : 0);
  if (posting_.by_samples) {
    gradient_ = TiledArray(backend_, plans, plan_slots());
    posting_.member->gradient_sum(posting_.members);
  }
  set_neutral_settings();
}

void Trainer::clear() {
  if (squad_) {
    squad_->clear();
  }
  std::ranges::for_each(arrays_, &TiledArray::clear);
  set_neutral_settings();
}

void Trainer::set_neutral_settings() {
  for (int plan = 0; plan < arrays_[Settings].padded_rows(); ++plan) {
    for (const kernel::Setting setting : {kernel::Sharpness, kernel::Penalty, kernel::Discount}) {
      arrays_[Settings].set(plan, setting, 1);
    }
  }
}

TiledArray& Trainer::array(Part part) {
  if (squad_) {
    squad_->collect(*this, part);
  }
  return arrays_[part];
}

void Trainer::set_rates(int plan, std::span<const double> rates) {
  TiledArray& all = array(Rates);
  if (!form_.shared_plan) {
    all.write(plan, 0, rates);
    return;
  }
  all.fill(plan, 0, kernel::kPlanHeader, job_.risk == kernel::Risk::Mean ? 0 : -1);
  for (int step = 0; step < job_.horizon; ++step) {
    all.write(plan, slot_of(step), rates);
  }
}

void Trainer::forget(int plan) {
  for (const Part part : {FirstMoments, SecondMoments}) {
    array(part).fill(plan, 0, arrays_[part].slots(), 0);
  }
  settings().set(plan, kernel::Age, 0);
}

void Trainer::copy_plan(int from, int to, int horizon) {
  for (const Part part : {Parameters, FirstMoments, SecondMoments}) {
    array(part).copy_row(from, to, std::min(arrays_[part].slots(), slot_of(horizon)));
  }
  settings().set(to, kernel::Age, settings().get(from, kernel::Age));
}

void Trainer::shift(int horizon) {
  for (const Part part : {Parameters, FirstMoments, SecondMoments}) {
    if (arrays_[part].slots() > 0 && horizon > 1) {
      array(part).move_back(slot_of(1), slot_of(0), slot_of(horizon) - slot_of(1));
    }
  }
}

void Trainer::take_over(Trainer& other) {
  for (const Part part : {Parameters, FirstMoments, SecondMoments, Settings}) {
    const TiledArray& from = other.array(part);
    TiledArray& to = array(part);
    std::vector<double> row(std::min(from.slots(), to.slots()));
    for (int plan = 0; plan < job_.plans; ++plan) {
      from.read(plan, 0, row);
      to.write(plan, 0, row);
    }
  }
}

} // namespace gradplan
