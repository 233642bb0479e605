#include "runtime/network/network_kernel.hpp"

#include "compiler/emit/text.hpp"
#include "compiler/passes/unroll.hpp"
#include "compiler/programs/sweeps.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreted_kernels.hpp"

#include <algorithm>

namespace gradplan {
namespace {

constexpr int kWarp = 32;

/// Whole cache lines, so that what follows is aligned whatever the lanes are.
std::int64_t slots_for(std::int64_t scalars, int lanes) {
  return (scalars / lanes / kWarp + 1) * kWarp;
}

/// A block's weights, and one step's rows.
std::int64_t resident_slots(const kernel::NetworkLayout& layout, int lanes) {
  return slots_for(std::max(layout.weights, layout.back_weights) + std::int64_t{lanes} * layout.row, lanes);
}

Mapping block_of(const Backend& backend, int lanes) {
  const int threads = lanes == kWarp ? 512 : 256;
  return {true, backend.f64, lanes, threads / lanes};
}

/// A block reads the weights once a step for all its lanes, so it takes as many as still fill the GPU.
int gpu_lanes(const Backend& backend, const NetworkJob& job) {
  int lanes = 1;
  while (lanes < kWarp && lanes < job.samples &&
         1LL * job.networks * ((job.samples + lanes - 1) / lanes) > backend.device->info().processors) {
    lanes *= 2;
  }
  return lanes;
}

bool is_resident(const Backend& backend, const kernel::NetworkLayout& layout, const Mapping& mapping) {
  return fits_in_shared(backend, mapping, resident_slots(layout, mapping.lanes), 1);
}

Mapping choose_block(const Backend& backend, const kernel::NetworkLayout& layout, const NetworkJob& job) {
  const Mapping wanted = block_of(backend, gpu_lanes(backend, job));
  const Mapping half = block_of(backend, std::max(wanted.lanes / 2, 1));
  return !is_resident(backend, layout, wanted) && is_resident(backend, layout, half) ? half : wanted;
}

} // namespace

NetworkKernel::NetworkKernel(const Backend& backend, const Program& step, const NetworkJob& job, bool trains)
    : backend_(backend), layout_(lay_out(job.shape, backend)), form_{job.rule, job.risk} {
  const bool gpu = backend.kind == DeviceKind::Gpu;
  const Mapping mapping = job.mapping ? *job.mapping
                          : gpu       ? choose_block(backend, layout_, job)
                                      : choose_mapping(step, backend, job.samples);
  stepwise_ = backend.kind == DeviceKind::Reference || (gpu && !is_resident(backend, layout_, mapping)) ||
              (trains && job.stepwise.value_or(false));
  const Program program = mapping.unrolled ? unroll(step) : step;
  sweeps_ =
      trains ? make_sweeps(program, job.parameters, job.risk != kernel::Risk::Mean) : Sweeps{program, {}};
  plan_memory(
      backend.kind == DeviceKind::Reference
          ? KernelBody{mapping, sizes_of(sweeps_.forward, job.parameters), {}, {}}
          : emit_steps(sweeps_.forward, trains ? &sweeps_.backward : nullptr, job.parameters, mapping, false),
      job.horizon, trains);
}

/// See kernel/network_entry.hpp, and `FusedSweep` and `Tile` for what lies in each part.
void NetworkKernel::plan_memory(KernelBody body, int horizon, bool trains) {
  const Mapping mapping = body.mapping;
  const KernelSizes sizes = body.sizes;
  const std::int64_t step_rows = std::int64_t{mapping.lanes} * layout_.row;
  if (trains && stepwise_) {
    near_slots_ = 0;
  } else if (mapping.gpu && !stepwise_) {
    near_slots_ = resident_slots(layout_, mapping.lanes);
  } else {
    const std::int64_t kept = std::max(layout_.weights, layout_.back_weights) +
                              std::int64_t{kernel::kGatheredRows} * layout_.row + horizon * step_rows;
    near_slots_ = slots_for(trains ? kept : step_rows, mapping.lanes);
  }
  tape_slots_ = trains ? std::int64_t{horizon} * (sizes.tape + 2 * sizes.parameters) : 0;
  const std::int64_t work_slots =
      sizes.work_with_inputs(true) + 2LL * (layout_.features + sizes.parameters) + 1;

  plan_ = {std::move(body), {}};
  const bool near_is_shared = fits_in_shared(backend_, mapping, near_slots_, 1);
  (near_is_shared ? plan_.shared_slots : plan_.scratch_slots) += near_slots_;
  plan_.work_is_shared = fits_in_shared(backend_, mapping, plan_.shared_slots + work_slots, 1);
  (plan_.work_is_shared ? plan_.shared_slots : plan_.scratch_slots) += work_slots;
  plan_.scratch_slots = slots_for(plan_.scratch_slots + (stepwise_ ? 0 : tape_slots_), 1);
  if (backend_.kind != DeviceKind::Reference) {
    const std::string members =
        text("  static constexpr bool kStepwise = ", stepwise_ ? "true" : "false",
             ", kNearIsShared = ", near_is_shared ? "true" : "false",
             ";\n  GRADPLAN_INLINE NetworkLayout layout() const { return ", to_source(layout_), "; }\n");
    plan_.source = harnessed_source(plan_.body, trains ? &form_ : nullptr,
                                    {trains ? "network_train.hpp" : "network_judge.hpp", "network_entry.hpp",
                                     members, work_slots, plan_.work_is_shared});
  }
}

void NetworkKernel::load() {
  if (!kernel_) {
    kernel_.emplace(backend_, plan_,
                    plan_.source.empty() ? interpret_network(sweeps_, plan_.body.sizes, form_, layout_)
                                         : nullptr);
  }
}

kernel::NetworkArguments NetworkKernel::prepare(std::span<const double> start) {
  kernel::NetworkArguments arguments{};
  arguments.common = kernel_->prepare(kernel_->most_teams(), start);
  arguments.near_slots = near_slots_;
  return arguments;
}

void NetworkKernel::enqueue(const kernel::NetworkArguments& arguments, std::int64_t units) {
  kernel_->enqueue(static_cast<int>(std::clamp<std::int64_t>(units, 1, kernel_->most_teams())), false,
                   &arguments);
}

} // namespace gradplan
