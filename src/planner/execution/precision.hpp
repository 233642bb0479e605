#pragma once

#include "compiler/programs/task.hpp"

#include <gradplan/execution.hpp>

namespace gradplan {

/// Takes a few steps under random plans, in f64 and with every value rounded to f32. Whether rounding hides
/// the difference between the plans' rewards, or the movement of a state.
bool loses_signal_in_f32(const Task& task);

/// `Auto` becomes one of the others. F32 that was asked for stays, with a warning if it loses the signal.
Precision choose_precision(const Task& task, const Execution& execution);

} // namespace gradplan
