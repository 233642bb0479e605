#pragma once

#include "compiler/programs/task.hpp"

namespace gradplan {

/// Lets a member sample its discrete actions, and earn a bonus for making boolean states true. Both help
/// where the reward is sparse or the relaxation misleads; `kernel::Setting` turns them on for each member.
TrainingOptions with_exploration(TrainingOptions options);

} // namespace gradplan
