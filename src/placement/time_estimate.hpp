#pragma once

#include "placement/job.hpp"

namespace gradplan {

// What can be said of a job before anything is measured.

/// The driver and a context, until this machine's have been timed.
constexpr double kUsualGpuStartSeconds = 0.25;
/// A process that has a context takes about this much longer to end, which it cannot time itself. Only the
/// command avoids that.
constexpr double kGpuExitSeconds = 0.08;
constexpr double kUsualCpuCompileSeconds = 0.4;

/// Whether even a slow CPU would finish before a GPU had started.
bool is_brief(const PlacementJob& job);
/// For where the CPU is not timed. It errs high.
Cost likely_cpu_cost(const PlacementJob& job);
/// What recent processors and an H100 take, mostly within a factor of two or three.
Cost typical_cpu_cost(const PlacementJob& job);
Cost typical_gpu_cost(const PlacementJob& job);
/// Whether a schedule of about this cost can be timed in a fraction of a second.
bool is_quick_to_time(const PlacementJob& job, const Cost& cost);
/// What a fast GPU might achieve. It errs low, since it only decides whether the GPU is worth timing.
Cost optimistic_gpu_cost(const PlacementJob& job);
double likely_gpu_compile_seconds(const TrainingJob& job);
/// Starting the libraries that the job needs on a GPU.
double gpu_library_seconds(const TrainingJob& job);

} // namespace gradplan
