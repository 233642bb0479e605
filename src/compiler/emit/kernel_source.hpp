#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/emit/tables.hpp"
#include "compiler/passes/tape.hpp"
#include "kernel/arguments.hpp"

#include <cstddef>
#include <string>

namespace gradplan {

/// Slots, for one step of one tile.
struct KernelSizes {
  int parameters = 0;
  int uniforms = 0;
  int normals = 0;
  int tape = 0;
  int state = 0;
  int record = 0;
  /// Of the stages alone.
  int work = 0;
  /// Blocks of steps whose noise is drawn at once.
  int noise_blocks = 1;
  /// What a prologue makes of a step's parameters; 0 without one. These are not tiled.
  int prepared = 0;

  /// With the noise and, for a simulation, its copy of the parameters.
  [[nodiscard]] long long work_with_inputs(bool training) const {
    return work + 1LL * kernel::kNoiseSteps * noise_blocks * (uniforms + normals) +
           (training ? 0 : parameters);
  }
};

/// The choices of a training kernel that are made when it is compiled.
struct TrainingForm {
  kernel::Rule rule = {};
  kernel::Risk risk = kernel::Risk::Mean;
  bool multipliers = false;
  bool shared_plan = false;
  /// Whether a plan has more than one sample.
  bool sums_samples = false;
  bool checkpoints = false;
  /// Whether tape, gradient and plans are in a block's shared memory.
  bool staged = false;
};

/// A kernel's steps as text, before its memory is laid out.
struct KernelBody {
  Mapping mapping;
  KernelSizes sizes;
  Tables tables;
  std::string steps;
  /// How many short steps a GPU's loop runs in one turn.
  int unrolled_steps = 1;
  /// Tiny steps go in blocks of this many, or 0; see `run_blocks` in kernel/sweeps.hpp.
  int step_block = 0;
  bool has_backward = false;
  /// Null if the model has none.
  std::shared_ptr<const SeriesArray> series = nullptr;
};

/// What goes around the steps.
struct Harness {
  /// Files of src/kernel, for before and after them.
  std::string_view loops;
  std::string_view entry;
  /// More text for the generated `Model`.
  std::string members;
  long long work_slots = 0;
  bool work_is_shared = false;
};

KernelSizes sizes_of(const Program& forward, int parameters);
/// To `prefetch` is to load parameters and tape a step early.
KernelBody emit_steps(const Program& forward, const Program* backward, int parameters, const Mapping& mapping,
                      bool prefetch, const Program& prologue = {});

/// A self-contained source. `form` is null for a simulation.
std::string harnessed_source(const KernelBody& body, const TrainingForm* form, const Harness& harness);
/// With the harness for plans.
std::string kernel_source(const KernelBody& body, const TrainingForm* form, bool work_is_shared);

/// For a GPU; see kernel/round_arguments.hpp.
std::string round_kernel_source(bool f64);

} // namespace gradplan
