#include "engine/rollouts.hpp"

#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "core/trace_range.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <unordered_map>

namespace gradplan {
namespace {

void expect(bool holds, const char* fault) {
  if (!holds) {
    throw Error(Error::Kind::Internal, fault);
  }
}

std::vector<int> encoded_slots(const Program& step, const Program& backward) {
  std::unordered_map<int, const Carried*> by_offset;
  for (const Carried& state : step.states) {
    by_offset[state.current->offset] = &state;
  }
  std::vector<int> slots;
  for (const Carried& adjoint : backward.states) {
    const Carried& state = *by_offset.at(adjoint.current->offset);
    for (int row = 0; row < state.current->size; ++row) {
      slots.push_back(state.slots.empty() || state.current->type != ValueKind::Real ? -1 : state.slots[row]);
    }
  }
  return slots;
}

} // namespace

Rollouts::Rollouts(const Backend& backend, const Program& step, int parameters, const RolloutOptions& options)
    : backend_(backend), gradient_horizon_(options.gradient_horizon) {
  const Mapping mapping = options.mapping ? *options.mapping : choose_mapping(step, backend, options.batch);
  const Program program = mapping.unrolled ? unroll(step) : step;
  const bool gradients = gradient_horizon_ > 0;
  sweeps_ = gradients ? make_rollout_sweeps(program, parameters, options.seeded) : Sweeps{program, {}};
  if (gradients) {
    adjoint_slots_ = encoded_slots(program, sweeps_.backward);
  }
  map_to(mapping, parameters);
}

void Rollouts::map_to(const Mapping& mapping, int parameters) {
  KernelBody body = kernel_body(backend_, sweeps_.forward,
                                gradient_horizon_ > 0 ? &sweeps_.backward : nullptr, parameters, mapping);
  const std::int64_t tape_slots = std::int64_t{gradient_horizon_} * body.sizes.tape;
  plan_ = plan_kernel(backend_, std::move(body), nullptr, tape_slots);
}

void Rollouts::load() {
  if (!kernel_) {
    kernel_.emplace(
        backend_, plan_,
        plan_.source.empty() ? interpret_rollouts(sweeps_, plan_.body.sizes, gradient_horizon_ > 0) : nullptr,
        [this](const Mapping& smaller) { map_to(smaller, plan_.body.sizes.parameters); });
  }
}

void Rollouts::reserve(int count, int samples, bool has_sample_starts) {
  load();
  // A run takes the layout with fewer units, and both grow with either count.
  const int along = count * plan_.tiles(samples);
  const int units = has_sample_starts ? along : std::min(plan_.tiles(count) * samples, along);
  totals_.grow(backend_, units * plan_.lanes(), kernel::kTotalCount, plan_.lanes());
  kernel_->reserve(std::min(units, kernel_->most_teams()));
}

const TiledArray* Rollouts::readable(const TiledArray* rows, bool needs_own_lanes, TiledArray& spare) {
  if (rows == nullptr || (rows->is_on(backend_) && (!needs_own_lanes || rows->lanes() == plan_.lanes()))) {
    return rows;
  }
  spare.grow(backend_, std::max(last_.count, spare.rows()), std::max(rows->slots(), spare.slots()),
             plan_.lanes());
  row_.resize(rows->slots());
  for (int row = 0; row < last_.count; ++row) {
    rows->read(row, 0, row_);
    spare.write(row, 0, row_);
  }
  return &spare;
}

void Rollouts::run(const RolloutRequest& request) {
  expect(gradient_horizon_ == 0 || request.horizon <= gradient_horizon_, "a rollout is longer than its tape");
  load();
  const TraceRange range("rollouts");
  const int lanes = plan_.lanes();
  const KernelSizes& sizes = plan_.body.sizes;
  const int units_across = plan_.tiles(request.count) * request.samples;
  const int units_along = request.count * plan_.tiles(request.samples);
  // Lanes across samples draw common noise once, so they win a tie.
  across_rows_ =
      request.starts != nullptr || (units_across < units_along && request.sample_starts == nullptr);
  last_ = request;
  const int units = across_rows_ ? units_across : units_along;
  const int teams = std::min(units, kernel_->most_teams());

  kernel::RolloutArguments arguments{};
  arguments.common = kernel_->prepare(teams, request.start);
  arguments.common.plans = request.count;
  arguments.common.samples = request.samples;
  arguments.common.horizon = request.horizon;
  arguments.common.seed = request.seed;
  arguments.common.epoch = request.epoch;
  if (const TiledArray* actions = readable(request.actions, false, copied_actions_)) {
    arguments.common.plan_slots = actions->slots();
    arguments.parameters = actions->input();
    arguments.plan_lanes = actions->lanes();
  }
  if (const TiledArray* starts = readable(request.starts, true, copied_starts_)) {
    arguments.starts = starts->input();
    arguments.start_slots = static_cast<int>(starts->slots());
  }
  if (const TiledArray* starts = request.sample_starts) {
    arguments.starts = starts->input();
    arguments.start_slots = static_cast<int>(starts->slots());
    arguments.start_tiles = starts->rows() / lanes;
    arguments.first_start_tile = request.first_start_tile;
  }
  arguments.step_slots = request.step_slots;
  arguments.across_plans = across_rows_ ? 1 : 0;
  arguments.first_sample = request.first_sample;
  arguments.noise_stride = request.common_noise ? 0 : request.samples;
  arguments.redraws = request.redraws;
  arguments.discount = request.discount;
  arguments.seeds = request.seeds != nullptr ? request.seeds->input() : nullptr;
  std::ranges::copy(request.settings, arguments.settings);
  totals_.grow(backend_, units * lanes, kernel::kTotalCount, lanes);
  arguments.totals = totals_.output();
  arguments.recording = request.recording;
  if (request.recording != kernel::Recording::None) {
    const bool all = request.recording == kernel::Recording::AllRollouts;
    record_.grow(backend_, all ? units * lanes : 1, std::int64_t{request.horizon} * sizes.record,
                 all ? lanes : 1);
    arguments.record = record_.output();
  }
  if (gradient_horizon_ > 0) {
    arguments.gradient_slots = std::int64_t{request.horizon} * sizes.parameters + std::ssize(adjoint_slots_);
    gradients_.grow(backend_, units * lanes, arguments.gradient_slots, lanes);
    arguments.gradients = gradients_.output();
  }
  kernel_->launch(teams, false, &arguments);
}

int Rollouts::result_row(int row, int sample) const {
  const int lanes = plan_.lanes();
  return across_rows_ ? (row / lanes * last_.samples + sample) * lanes + row % lanes
                      : row * plan_.tiles(last_.samples) * lanes + sample;
}

double Rollouts::total(int row, int sample, kernel::Result result) const {
  return totals_.get(result_row(row, sample), result);
}

void Rollouts::read_record(int row, int sample, int step, std::span<double> record) const {
  expect(last_.recording == kernel::Recording::AllRollouts ||
             (last_.recording == kernel::Recording::FirstRollout && row + sample == 0),
         "that rollout was not recorded");
  record_.read(result_row(row, sample), std::int64_t{step} * plan_.body.sizes.record, record);
}

void Rollouts::read_action_gradient(int row, int sample, int step, std::span<double> gradient) const {
  expect(gradient_horizon_ > 0, "these rollouts have no gradients");
  gradients_.read(result_row(row, sample), std::int64_t{step} * plan_.body.sizes.parameters, gradient);
}

void Rollouts::read_action_gradients(std::span<double> gradients) const {
  expect(gradient_horizon_ > 0 && across_rows_ && last_.samples == 1,
         "these rollouts have no gradient for each row");
  gradients_.read_rows(0, std::int64_t{last_.horizon} * plan_.body.sizes.parameters, gradients);
}

void Rollouts::read_start_gradient(int row, int sample, std::span<double> gradient) const {
  expect(gradient_horizon_ > 0, "these rollouts have no gradients");
  std::ranges::fill(gradient, 0);
  std::int64_t at = std::int64_t{last_.horizon} * plan_.body.sizes.parameters;
  for (const int slot : adjoint_slots_) {
    if (slot >= 0) {
      gradient[slot] = gradients_.get(result_row(row, sample), at);
    }
    ++at;
  }
}

} // namespace gradplan
