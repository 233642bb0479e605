#include "engine/tile_step.hpp"

#include "compiler/passes/unroll.hpp"
#include "runtime/mapping_choice.hpp"

#include <algorithm>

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

TileStep::Interpreter::Interpreter(const Program& step, std::size_t states, std::size_t parameter_count)
    : program(step), evaluator(step, StepEvaluator::Keep::Roots), state(states), parameters(parameter_count),
      record(step.extent(Array::Record)) {}

TileStep::TileStep(const Backend& cpu, const Program& step, int parameters, int most_rows)
    : cpu_(cpu), plan_(plan_tile_step(cpu, step, parameters)), most_rows_(most_rows),
      record_size_(plan_->body.sizes.record), records_(most_rows * record_size_, lanes()),
      totals_(most_rows * kernel::kTotalCount, lanes()) {
  load();
}

TileStep::TileStep(const Program& step, int states, int parameters, int most_rows)
    : interpreter_(std::make_unique<Interpreter>(step, states, parameters)), most_rows_(most_rows),
      record_size_(step.extent(Array::Record)), records_(most_rows * record_size_, 1), totals_(0, 1) {}

TileStep::TileStep(const TileStep& other)
    : cpu_(other.cpu_), plan_(other.plan_), most_rows_(other.most_rows_), record_size_(other.record_size_),
      records_(other.records_.slots(), lanes()), totals_(other.totals_.slots(), lanes()) {
  if (const Interpreter* own = other.interpreter_.get()) {
    interpreter_ = std::make_unique<Interpreter>(own->program, own->state.size(), own->parameters.size());
  } else {
    load();
  }
}

void TileStep::interpret(const Tile& states, const float* rows, int count) {
  auto& [program, evaluator, state, parameters, record] = *interpreter_;
  std::copy_n(states[0], state.size(), state.begin());
  evaluator.start(state.data());
  evaluator.bind(Array::Parameter, parameters.data());
  for (int row = 0; row < count; ++row, rows += kFirstParameter + parameters.size()) {
    std::copy_n(rows + kFirstParameter, parameters.size(), parameters.begin());
    evaluator.run();
    evaluator.write(Array::Record, record.data());
    std::ranges::transform(record, records_[row * record_size_],
                           [](double x) { return static_cast<float>(x); });
  }
}

void TileStep::load() {
  kernel_ = std::make_unique<LoadedKernel>(cpu_, *plan_, nullptr, nullptr);
  arguments_.common = kernel_->prepare(1, std::array{0.0});
  arguments_.common.plan_slots = kFirstParameter + plan_->body.sizes.parameters;
  arguments_.common.horizon = 1;
  arguments_.start_tiles = 1;
  arguments_.discount = 1;
  arguments_.totals = totals_[0];
  arguments_.record = records_[0];
  arguments_.recording = kernel::Recording::AllRollouts;
}

void TileStep::run_rows(const Tile& states, const float* rows, int count, unsigned noise) {
  if (interpreter_) {
    interpret(states, rows, count);
    return;
  }
  kernel::RolloutArguments arguments = arguments_;
  arguments.common.series = kernel_->series();
  arguments.common.plans = count;
  arguments.common.samples = lanes();
  arguments.common.epoch = noise;
  arguments.parameters = rows;
  arguments.plan_lanes = 1;
  arguments.starts = states[0];
  kernel_->launch(1, false, &arguments);
}

void TileStep::run_lanes(const Tile& states, const Tile& parameters, unsigned noise) {
  if (interpreter_) {
    interpret(states, parameters[0], 1);
    return;
  }
  kernel::RolloutArguments arguments = arguments_;
  arguments.common.series = kernel_->series();
  arguments.common.plans = lanes();
  arguments.common.samples = 1;
  arguments.common.epoch = noise;
  arguments.parameters = parameters[0];
  arguments.plan_lanes = lanes();
  arguments.across_plans = 1;
  arguments.noise_stride = 1;
  arguments.starts = states[0];
  kernel_->launch(1, false, &arguments);
}

} // namespace gradplan
