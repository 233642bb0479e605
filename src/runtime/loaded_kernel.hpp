#pragma once

#include "compiler/emit/kernel_source.hpp"
#include "runtime/tiled_array.hpp"

#include <functional>
#include <optional>

namespace gradplan {

/// A kernel as far as it can be prepared without compiling it.
struct KernelPlan {
  KernelBody body;
  /// Empty on the reference device.
  std::string source;
  bool work_is_shared = false;
  /// Slots of a team in shared memory, and in global memory.
  std::int64_t shared_slots = 0;
  std::int64_t scratch_slots = 0;

  [[nodiscard]] int lanes() const { return body.mapping.lanes; }
  /// How many tiles hold `count` rollouts.
  [[nodiscard]] int tiles(int count) const { return (count + lanes() - 1) / lanes(); }
};

/// Whether a block's slots fit in shared memory without making fewer blocks resident than `blocks`.
bool fits_in_shared(const Backend& backend, const Mapping& mapping, std::int64_t slots, int blocks);
/// `emit_steps`, except on the reference device, which needs only the sizes.
KernelBody kernel_body(const Backend& backend, const Program& forward, const Program* backward,
                       int parameters, const Mapping& mapping, bool prefetch = false,
                       const Program& prologue = {});
/// Decides where the work slots lie, and writes the source. `extra_slots` follow the work slots.
KernelPlan plan_kernel(const Backend& backend, KernelBody body, const TrainingForm* form,
                       std::int64_t extra_slots);

/// A kernel with its tables and the scratch of its teams.
class LoadedKernel {
public:
  /// Rewrites the plan in place, for a mapping with the same lanes.
  using Remap = std::function<void(const Mapping&)>;

  /// Compiles the plan's source, unless it is given an `interpreted` kernel. A mapping that does not fit the
  /// device gives way to one that does.
  LoadedKernel(const Backend& backend, const KernelPlan& plan, std::unique_ptr<Kernel> interpreted,
               const Remap& remap);

  /// How many teams can work at once, given the device's processors and memory.
  [[nodiscard]] int most_teams() const { return most_teams_; }
  /// Allocates the scratch of this many teams.
  void reserve(int teams);
  /// Brings the device's copy of the series up to date, and returns its address.
  const void* series();
  /// The arguments that every launch of this many teams has.
  kernel::CommonArguments prepare(int teams, std::span<const double> start);
  template <class Arguments> void launch(int teams, bool cooperative, const Arguments* arguments) {
    kernel_->launch(shape(teams, cooperative, sizeof(Arguments)), arguments);
  }
  template <class Arguments> void enqueue(int teams, bool cooperative, const Arguments* arguments) {
    kernel_->enqueue(shape(teams, cooperative, sizeof(Arguments)), arguments);
  }

private:
  const LaunchShape& shape(int teams, bool cooperative, std::size_t argument_bytes);

  Backend backend_;
  /// Before all that follows from the plan, which loading may change.
  std::shared_ptr<Kernel> kernel_;
  Mapping mapping_;
  LaunchShape shape_;
  std::int64_t scratch_slots_;
  int most_teams_ = 1;
  TiledArray reals_;
  std::shared_ptr<const SeriesArray> series_source_;
  TiledArray series_;
  unsigned series_version_ = 0;
  TiledArray start_;
  std::unique_ptr<Buffer> indices_;
  std::unique_ptr<Buffer> barrier_;
  std::unique_ptr<Buffer> scratch_;
  int scratch_teams_ = 0;
};

} // namespace gradplan
