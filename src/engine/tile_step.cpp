#include "engine/tile_step.hpp"

#include "compiler/passes/unroll.hpp"
#include "runtime/mapping_choice.hpp"

namespace gradplan {
namespace {

std::shared_ptr<const KernelPlan> plan_tile_step(const Backend& cpu, const Program& step, int parameters) {
  constexpr int kManyRollouts = 1024;
  const Mapping mapping = choose_mapping(step, cpu, kManyRollouts);
  return std::make_shared<const KernelPlan>(
      plan_kernel(cpu, kernel_body(cpu, mapping.unrolled ? unroll(step) : step, nullptr, parameters, mapping),
                  nullptr, 0));
}

} // namespace

void Tile::set_lane(int lane, std::span<const float> values, int first) {
  for (int slot = 0; slot < std::ssize(values); ++slot) {
    (*this)[first + slot][lane] = values[slot];
  }
}

void Tile::get_lane(int lane, std::span<float> values, int first) const {
  for (int slot = 0; slot < std::ssize(values); ++slot) {
    values[slot] = (*this)[first + slot][lane];
  }
}

TileStep::TileStep(const Backend& cpu, const Program& step, int parameters, int most_rows)
    : TileStep(cpu, plan_tile_step(cpu, step, parameters), most_rows) {}

TileStep::TileStep(const TileStep& other) : TileStep(other.cpu_, other.plan_, other.most_rows_) {}

TileStep::TileStep(Backend cpu, std::shared_ptr<const KernelPlan> plan, int most_rows)
    : cpu_(std::move(cpu)), plan_(std::move(plan)), most_rows_(most_rows),
      kernel_(cpu_, *plan_, nullptr, nullptr), records_(most_rows * plan_->body.sizes.record, lanes()),
      totals_(most_rows * kernel::kTotalCount, lanes()) {
  arguments_.common = kernel_.prepare(1, std::array{0.0});
  arguments_.common.plan_slots = kFirstParameter + plan_->body.sizes.parameters;
  arguments_.common.horizon = 1;
  arguments_.start_tiles = 1;
  arguments_.discount = 1;
  arguments_.totals = totals_[0];
  arguments_.record = records_[0];
  arguments_.recording = kernel::Recording::AllRollouts;
}

void TileStep::run_rows(const Tile& states, const float* rows, int count, unsigned noise) {
  kernel::RolloutArguments arguments = arguments_;
  arguments.common.plans = count;
  arguments.common.samples = lanes();
  arguments.common.epoch = noise;
  arguments.parameters = rows;
  arguments.plan_lanes = 1;
  arguments.starts = states[0];
  kernel_.launch(1, false, &arguments);
}

void TileStep::run_lanes(const Tile& states, const Tile& parameters, unsigned noise) {
  kernel::RolloutArguments arguments = arguments_;
  arguments.common.plans = lanes();
  arguments.common.samples = 1;
  arguments.common.epoch = noise;
  arguments.parameters = parameters[0];
  arguments.plan_lanes = lanes();
  arguments.across_plans = 1;
  arguments.noise_stride = 1;
  arguments.starts = states[0];
  kernel_.launch(1, false, &arguments);
}

} // namespace gradplan
