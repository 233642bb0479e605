#pragma once

#include "planner/schedule/choice.hpp"
#include "planner/search/pacing.hpp"

// What can be said of a job before anything is measured.
namespace gradplan {

/// The driver and a context, until this machine's have been timed.
constexpr double kUsualGpuStartSeconds = 0.25;
/// A process that has a context takes about this much longer to end, which it cannot time itself.
constexpr double kGpuExitSeconds = 0.08;

Workload expected_workload(const Task& task, const Setup& setup);
RoundShape expected_round(const Task& task, const Setup& setup, const Workload& workload);

/// Whether even a slow CPU would finish before a GPU had started. `step_work` is the additions of a step.
bool is_brief(double step_work, const Setup& setup, const Workload& workload);
/// What a fast GPU might achieve with the training program `step`. It errs low, since it only decides whether
/// the GPU is worth timing.
Cost hoped_gpu_cost(const Program& step, const Setup& setup, const RoundShape& round);
double likely_gpu_compile_seconds(const Program& step);

} // namespace gradplan
