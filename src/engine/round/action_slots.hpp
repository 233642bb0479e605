#pragma once

#include "compiler/programs/task.hpp"
#include "kernel/round_arguments.hpp"

namespace gradplan {

/// `Task::slots` as the round kernel reads them.
std::vector<kernel::ActionSlot> action_slots(const Task& task);
/// For each action fluent, whether its range is a guess.
std::vector<bool> unbounded_fluents(const Task& task);

} // namespace gradplan
