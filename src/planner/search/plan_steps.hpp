#pragma once

#include "compiler/programs/task.hpp"

#include <span>

namespace gradplan {

struct Feedback;
struct StepPlan;

// `steps` are those of a plan, one after another, each with a value for every one of `Task::slots`.

/// The plan that does nothing, as far as the box allows.
void fill_no_op(const Task& task, std::span<double> steps);
void clamp_steps(const Task& task, std::span<double> steps);
/// Takes what it can of a plan with any slots and horizon, from its step `first` on; the rest does nothing.
/// Steps with feedback are not clamped, since the gains come first.
void fit_plan(const Task& task, const StepPlan& plan, int first, std::span<double> steps);
/// The same for its feedback, over so many `steps`.
Feedback fit_feedback(const Task& task, const StepPlan& plan, int first, int steps);
/// A plan of the task's slots that does nothing.
StepPlan no_op_plan(const Task& task, int horizon);

} // namespace gradplan
