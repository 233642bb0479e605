#include "runtime/loaded_kernel.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

double bytes_of(const Mapping& mapping, std::int64_t slots) {
  return static_cast<double>(slots) * mapping.lanes * mapping.scalar_bytes();
}

LaunchShape shape_of(const KernelPlan& plan) {
  const Mapping& mapping = plan.body.mapping;
  return {mapping.grid ? mapping.worker_threads() * mapping.workers / mapping.block_threads() : 1,
          mapping.gpu ? mapping.block_threads() : 1,
          static_cast<std::size_t>(bytes_of(mapping, plan.shared_slots))};
}

/// The next mapping to try, going by what the driver says of a kernel that does not fit. The lanes stay,
/// since arrays are laid out by them.
Mapping smaller_mapping(Mapping mapping, const Kernel& kernel) {
  constexpr int kFewestThreads = 64;
  const auto fits = [&](int threads) { return kernel.resident_teams({.team_threads = threads}) > 0; };
  int threads = mapping.block_threads();
  if (!mapping.grid && mapping.shared_memory && fits(threads)) {
    mapping.shared_memory = false;
    return mapping;
  }
  while (threads > kFewestThreads && !fits(threads)) {
    threads /= 2;
  }
  if (!fits(threads) || (!mapping.grid && threads == mapping.block_threads())) {
    throw Error(Error::Kind::Resource, "a kernel needs more registers or shared memory than the GPU has");
  }
  mapping.grid = false;
  mapping.workers = threads / mapping.worker_threads();
  return mapping;
}

std::shared_ptr<Kernel> load_fitting(const Backend& backend, const KernelPlan& plan,
                                     std::unique_ptr<Kernel> interpreted, const LoadedKernel::Remap& remap) {
  while (true) {
    backend.require_memory(bytes_of(plan.body.mapping, plan.scratch_slots), "one tile of rollouts");
    if (interpreted) {
      return interpreted;
    }
    std::shared_ptr<Kernel> kernel = backend.device->share(plan.source);
    const LaunchShape shape = shape_of(plan);
    if (kernel->resident_teams(shape) >= shape.teams) {
      return kernel;
    }
    remap(smaller_mapping(plan.body.mapping, *kernel));
  }
}

} // namespace

bool fits_in_shared(const Backend& backend, const Mapping& mapping, std::int64_t slots, int blocks) {
  // The driver's own share, and what `reduce_workers` exchanges through.
  const double reserved = 1024 + bytes_of(mapping, mapping.block_threads() / 32);
  return mapping.gpu && !mapping.grid && mapping.shared_memory &&
         (bytes_of(mapping, slots) + reserved) * blocks <=
             static_cast<double>(backend.device->info().shared_bytes);
}

KernelBody kernel_body(const Backend& backend, const Program& forward, const Program* backward,
                       int parameters, const Mapping& mapping, bool prefetch, const Program& prologue) {
  if (backend.kind == DeviceKind::Reference) {
    return {mapping, sizes_of(forward, parameters), {}, {}};
  }
  KernelBody body = emit_steps(forward, backward, parameters, mapping, prefetch, prologue);
  body.series = series_of(forward);
  if (!body.series && backward != nullptr) {
    body.series = series_of(*backward);
  }
  return body;
}

KernelPlan plan_kernel(const Backend& backend, KernelBody body, const TrainingForm* form,
                       std::int64_t extra_slots) {
  const std::int64_t work_slots = body.sizes.work_with_inputs(form != nullptr);
  KernelPlan plan{std::move(body), {}};
  const Mapping& mapping = plan.body.mapping;
  plan.work_is_shared = fits_in_shared(backend, mapping, work_slots, (mapping.resident_blocks + 1) / 2);
  (plan.work_is_shared ? plan.shared_slots : plan.scratch_slots) += work_slots;
  (form != nullptr && form->staged ? plan.shared_slots : plan.scratch_slots) += extra_slots;
  // Teams on a CPU should not share a cache line.
  plan.scratch_slots = (plan.scratch_slots / 16 + 1) * 16;
  if (backend.kind != DeviceKind::Reference) {
    plan.source = kernel_source(plan.body, form, plan.work_is_shared);
  }
  return plan;
}

LoadedKernel::LoadedKernel(const Backend& backend, const KernelPlan& plan,
                           std::unique_ptr<Kernel> interpreted, const Remap& remap)
    : backend_(backend), kernel_(load_fitting(backend, plan, std::move(interpreted), remap)),
      mapping_(plan.body.mapping), shape_(shape_of(plan)), scratch_slots_(plan.scratch_slots),
      reals_(backend, plan.body.tables.reals()), series_source_(plan.body.series) {
  series();
  const double team_bytes = bytes_of(mapping_, scratch_slots_);
  const std::vector<int>& indices = plan.body.tables.indices();
  indices_ = backend.device->allocate((indices.size() + 1) * sizeof(int));
  if (!indices.empty()) {
    indices_->upload(indices.data(), indices.size() * sizeof(int));
  }
  barrier_ = backend.device->allocate(2 * sizeof(unsigned));
  most_teams_ = mapping_.grid ? 1 : kernel_->resident_teams(shape_);
  // The rest of the batch runs in waves.
  if (team_bytes * most_teams_ > 1e8) {
    const double affordable = static_cast<double>(backend.device->free_bytes()) / 2 / team_bytes;
    most_teams_ = static_cast<int>(std::clamp<double>(affordable, 1, most_teams_));
  }
}

void LoadedKernel::reserve(int teams) {
  if (teams > scratch_teams_) {
    scratch_.reset();
    scratch_ =
        backend_.device->allocate(static_cast<std::size_t>(bytes_of(mapping_, scratch_slots_)) * teams);
    scratch_teams_ = teams;
  }
}

const void* LoadedKernel::series() {
  if (!series_source_) {
    return nullptr;
  }
  if (series_version_ != series_source_->version) {
    series_.grow(backend_, 1, std::ssize(series_source_->values), 1);
    series_.write(0, 0, series_source_->values);
    series_version_ = series_source_->version;
  }
  return series_.input();
}

kernel::CommonArguments LoadedKernel::prepare(int teams, std::span<const double> start) {
  reserve(teams);
  if (start_.rows() == 0 || start_.slots() < std::ssize(start)) {
    start_ = TiledArray(backend_, start);
  }
  for (std::size_t slot = 0; slot < start.size(); ++slot) {
    const double rounded = backend_.f64 ? start[slot] : static_cast<float>(start[slot]);
    if (start_.get(0, static_cast<std::int64_t>(slot)) != rounded) {
      start_.write(0, 0, start);
      break;
    }
  }
  kernel::CommonArguments common{};
  common.reals = reals_.input();
  common.indices = static_cast<const int*>(indices_->address());
  common.series = series();
  common.initial = start_.input();
  common.scratch = scratch_->address();
  common.scratch_slots = scratch_slots_;
  common.barrier = static_cast<unsigned*>(barrier_->address());
  return common;
}

const LaunchShape& LoadedKernel::shape(int teams, bool cooperative, std::size_t argument_bytes) {
  shape_.teams = mapping_.grid ? shape_.teams : teams;
  shape_.cooperative = cooperative || mapping_.grid;
  shape_.whole_grid = mapping_.grid;
  shape_.argument_bytes = argument_bytes;
  return shape_;
}

} // namespace gradplan
