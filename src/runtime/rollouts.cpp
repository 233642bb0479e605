#include "runtime/rollouts.hpp"

#include "compiler/passes/unroll.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"
#include "runtime/trace_range.hpp"

#include <algorithm>

namespace gradplan {
namespace {

KernelPlan plan_rollouts(const Backend& backend, const Program& step, int parameters,
                         const Mapping& mapping) {
  if (backend.kind == DeviceKind::Reference) {
    return plan_kernel(backend, {mapping, sizes_of(step, parameters), {}, {}}, nullptr, 0);
  }
  return plan_kernel(backend, emit_simulation(mapping.unrolled ? unroll(step) : step, parameters, mapping),
                     nullptr, 0);
}

void make_room(TiledArray& array, const Backend& backend, int rows, std::int64_t slots, int lanes) {
  if (array.rows() < rows || array.slots() != slots || array.lanes() != lanes) {
    array = {};
    array = TiledArray(backend, rows, slots, lanes);
  }
}

} // namespace

Rollouts::Rollouts(const Backend& backend, const Program& step, int parameters, int rollouts,
                   const std::optional<Mapping>& mapping)
    : backend_(backend), step_(step),
      plan_(plan_rollouts(backend, step, parameters,
                          mapping ? *mapping : choose_mapping(step, backend, rollouts))) {}

void Rollouts::load() {
  if (!kernel_) {
    kernel_.emplace(backend_, plan_,
                    plan_.source.empty() ? interpret_simulation(step_, plan_.body.sizes) : nullptr);
  }
}

int Rollouts::tiles(int count) const {
  return (count + plan_.body.mapping.lanes - 1) / plan_.body.mapping.lanes;
}

void Rollouts::reserve(int count, int samples) {
  load();
  const int lanes = plan_.body.mapping.lanes;
  // A run takes the layout with fewer units, and both grow with either count.
  const int units = std::min(tiles(count) * samples, count * tiles(samples));
  make_room(totals_, backend_, units * lanes, kernel::kTotalCount, lanes);
  kernel_->reserve(std::min(units, kernel_->most_teams()));
}

void Rollouts::run(const RolloutRequest& request) {
  load();
  const TraceRange range("rollouts");
  const int lanes = plan_.body.mapping.lanes;
  // Lanes across samples draw each one's noise once, so they win a tie.
  across_plans_ = request.recording == kernel::Recording::None &&
                  tiles(request.count) * request.samples < request.count * tiles(request.samples);
  samples_ = request.samples;
  const int units = across_plans_ ? tiles(request.count) * samples_ : request.count * tiles(samples_);
  const int teams = std::min(units, kernel_->most_teams());

  const TiledArray* plans = request.plans;
  if (plans != nullptr && !plans->is_on(backend_)) {
    make_room(copies_, backend_, std::max(request.count, copies_.rows()),
              std::max(plans->slots(), copies_.slots()), lanes);
    row_.resize(plans->slots());
    for (int plan = 0; plan < request.count; ++plan) {
      plans->read(plan, 0, row_);
      copies_.write(plan, 0, row_);
    }
    plans = &copies_;
  }
  make_room(totals_, backend_, units * lanes, kernel::kTotalCount, lanes);
  if (request.recording != kernel::Recording::None) {
    const bool all = request.recording == kernel::Recording::AllRollouts;
    make_room(record_, backend_, all ? samples_ : request.horizon, plan_.body.sizes.record, all ? lanes : 1);
  }

  kernel::RolloutArguments arguments{};
  arguments.common = kernel_->prepare(teams, request.start);
  arguments.common.plan_slots = plans != nullptr ? plans->slots() : 0;
  arguments.common.plans = request.count;
  arguments.common.samples = request.samples;
  arguments.common.horizon = request.horizon;
  arguments.common.seed = request.seed;
  arguments.common.epoch = request.epoch;
  arguments.parameters = plans != nullptr ? plans->input() : nullptr;
  arguments.plan_lanes = plans != nullptr ? plans->lanes() : 1;
  arguments.step_slots = request.step_slots;
  arguments.across_plans = across_plans_ ? 1 : 0;
  arguments.first_sample = request.first_sample;
  arguments.redraws = request.redraws;
  arguments.discount = request.discount;
  arguments.totals = totals_.output();
  arguments.record = request.recording != kernel::Recording::None ? record_.output() : nullptr;
  arguments.recording = request.recording;
  kernel_->launch(teams, false, &arguments);
}

double Rollouts::total(int plan, int sample, kernel::Result result) const {
  const int lanes = totals_.lanes();
  const int padded = (samples_ + lanes - 1) / lanes * lanes;
  return totals_.get(across_plans_ ? (plan / lanes * samples_ + sample) * lanes + plan % lanes
                                   : plan * padded + sample,
                     result);
}

} // namespace gradplan
