#include "engine/network/network_kernel.hpp"

#include "compiler/emit/text.hpp"
#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Whole cache lines, so that what follows is aligned whatever the lanes are.
std::int64_t slots_for(std::int64_t scalars, int lanes) {
  return (scalars / lanes / kWarp + 1) * kWarp;
}

/// A block's weights, and one step's rows.
std::int64_t resident_slots(const kernel::NetworkLayout& layout, int lanes) {
  return slots_for(std::max(layout.weights, layout.back_weights) + std::int64_t{lanes} * layout.row, lanes);
}

Mapping block_of(const Backend& backend, int lanes) {
  constexpr int kThreads = 256;
  return {true, backend.f64, lanes, kThreads / lanes};
}

/// A block reads the weights once a step for all its lanes, so it takes as many as still fill the GPU.
int gpu_lanes(const Backend& backend, int networks, int samples) {
  int lanes = 1;
  while (lanes < kWarp && lanes < samples &&
         1LL * networks * ((samples + lanes - 1) / lanes) > backend.device->info().processors) {
    lanes *= 2;
  }
  return lanes;
}

bool is_resident(const Backend& backend, const kernel::NetworkLayout& layout, const Mapping& mapping) {
  return fits_in_shared(backend, mapping, resident_slots(layout, mapping.lanes), 1);
}

Mapping choose_block(const Backend& backend, const kernel::NetworkLayout& layout, int networks, int samples) {
  const Mapping wanted = block_of(backend, gpu_lanes(backend, networks, samples));
  const Mapping half = block_of(backend, std::max(wanted.lanes / 2, 1));
  return !is_resident(backend, layout, wanted) && is_resident(backend, layout, half) ? half : wanted;
}

} // namespace

NetworkKernel::NetworkKernel(const Backend& backend, const TrainingJob& job, int samples, bool trains)
    : backend_(backend), job_(*job.network), horizon_(job.horizon), trains_(trains),
      layout_(lay_out(job_.shape, backend)) {
  const bool gpu = backend.kind == DeviceKind::Gpu;
  const Program& step = trains ? job.step : job.exact_step;
  const Mapping mapping = job.mapping ? *job.mapping
                          : gpu       ? choose_block(backend, layout_, job.members, samples)
                                      : choose_mapping(step, backend, samples);
  stepwise_ = backend.kind == DeviceKind::Reference || (gpu && !is_resident(backend, layout_, mapping)) ||
              (trains && job_.stepwise.value_or(false));
  const Program program = mapping.unrolled ? unroll(step) : step;
  code_.form = {job.rule, job.risk()};
  code_.sweeps = trains ? make_sweeps(program, job.actions, job.has_risk()) : Sweeps{program, {}};
  plan_memory(mapping, job.actions);
  code_.lanes = "samples";
  code_.notes = !gpu ? ", layers fused"
                     : (stepwise_ ? ", layers by cuBLAS" : ", layers fused, their gradient by cuBLAS");
  code_.notes += gpu && job_.tf32 ? " in TF32" : "";
  code_.row_layout = to_source(layout_);
}

ParameterStore NetworkKernel::make_store(int rows) const {
  using enum ParameterStore::Part;
  const std::int64_t slots = weight_slots(layout_);
  backend_.require_memory((trains_ ? 3.0 : 1.0) * rows * static_cast<double>(slots * backend_.scalar_bytes()),
                          "the networks");
  ParameterStore store;
  store[Parameters] = {backend_, rows, slots};
  store[FirstMoments] = {backend_, rows, trains_ ? slots : 0};
  store[SecondMoments] = {backend_, rows, trains_ ? slots : 0};
  store[Settings] = {backend_, rows, kernel::kNetworkSettingCount};
  store[Norms] = {backend_, rows, 2 * (std::int64_t{layout_.features} + 1)};
  store[Heads] = {backend_, rows, 3 * std::int64_t{layout_.heads}};
  return store;
}

/// See kernel/network_entry.hpp, and `FusedSweep` and `Tile` for what lies in each part.
void NetworkKernel::plan_memory(const Mapping& mapping, int parameters) {
  KernelBody body = kernel_body(backend_, code_.sweeps.forward, trains_ ? &code_.sweeps.backward : nullptr,
                                parameters, mapping);
  const KernelSizes sizes = body.sizes;
  const std::int64_t step_rows = std::int64_t{mapping.lanes} * layout_.row;
  if (trains_ && stepwise_) {
    near_slots_ = 0;
  } else if (mapping.gpu && !stepwise_) {
    near_slots_ = resident_slots(layout_, mapping.lanes);
  } else {
    const std::int64_t kept = std::max(layout_.weights, layout_.back_weights) +
                              std::int64_t{kernel::kGatheredRows} * layout_.row + horizon_ * step_rows;
    near_slots_ = slots_for(trains_ ? kept : step_rows, mapping.lanes);
  }
  tape_slots_ = trains_ ? std::int64_t{horizon_} * (sizes.tape + 2 * sizes.parameters) : 0;
  const std::int64_t work_slots =
      sizes.work_with_inputs(true) + 2LL * (layout_.features + sizes.parameters) + 1;

  code_.plan = {std::move(body), {}};
  const bool near_is_shared = fits_in_shared(backend_, mapping, near_slots_, 1);
  (near_is_shared ? code_.plan.shared_slots : code_.plan.scratch_slots) += near_slots_;
  code_.plan.work_is_shared = fits_in_shared(backend_, mapping, code_.plan.shared_slots + work_slots, 1);
  (code_.plan.work_is_shared ? code_.plan.shared_slots : code_.plan.scratch_slots) += work_slots;
  code_.plan.scratch_slots = slots_for(code_.plan.scratch_slots + (stepwise_ ? 0 : tape_slots_), 1);
  if (backend_.kind != DeviceKind::Reference) {
    const std::string members =
        text("  static constexpr bool kStepwise = GRADPLAN_STEPWISE, kNearIsShared = ",
             near_is_shared ? "true" : "false",
             ";\n  GRADPLAN_INLINE NetworkLayout layout() const { return GRADPLAN_NETWORK; }\n");
    code_.plan.source =
        text("#define GRADPLAN_NETWORK ", to_source(layout_), "\n#define GRADPLAN_STEPWISE ",
             stepwise_ ? "true" : "false", "\n") +
        harnessed_source(code_.plan.body, trains_ ? &code_.form : nullptr,
                         {trains_ ? "network_train.hpp" : "network_evaluate.hpp", "network_entry.hpp",
                          members, work_slots, code_.plan.work_is_shared});
  }
}

void NetworkKernel::load() {
  if (!kernel_) {
    kernel_.emplace(backend_, code_.plan,
                    code_.plan.source.empty()
                        ? interpret_network(code_.sweeps, code_.plan.body.sizes, code_.form, layout_)
                        : nullptr,
                    [this](const Mapping& smaller) { plan_memory(smaller, plan().body.sizes.parameters); });
    kernel_->reserve(kernel_->most_teams());
    first_features_ = TiledArray(backend_, job_.first_features);
    epoch_ = backend_.device->allocate(sizeof(unsigned));
  }
}

void NetworkKernel::bind(kernel::NetworkArguments& arguments, ParameterStore& store, const Start& start,
                         unsigned epoch) {
  using enum ParameterStore::Part;
  const auto address = [&](ParameterStore::Part part) {
    return trains_ ? store[part].output() : const_cast<void*>(store[part].input());
  };
  arguments.common = kernel_->prepare(kernel_->most_teams(), start.state);
  arguments.common.plan_slots = store[Parameters].slots();
  arguments.common.horizon = horizon_;
  arguments.near_slots = near_slots_;
  arguments.weights = address(Parameters);
  arguments.first_moments = address(FirstMoments);
  arguments.second_moments = address(SecondMoments);
  arguments.settings = address(Settings);
  arguments.norms = store[Norms].input();
  arguments.heads = store[Heads].input();
  arguments.first_features = first_features_.input();
  epoch_->upload(&epoch, sizeof epoch);
  arguments.epoch = static_cast<unsigned*>(epoch_->address());
}

void NetworkKernel::enqueue(const kernel::NetworkArguments& arguments, std::int64_t units) {
  kernel_->enqueue(static_cast<int>(std::clamp<std::int64_t>(units, 1, kernel_->most_teams())), false,
                   &arguments);
}

} // namespace gradplan
