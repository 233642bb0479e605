#pragma once

#include "core/clock.hpp"
#include "engine/trainer.hpp"

#include <functional>

namespace gradplan {

/// Gives the seconds that some work takes over a job's whole horizon. The work is told how far to look.
using Timer = std::function<double(const std::function<void(int horizon)>& work)>;

/// Spends a few milliseconds. Where a plan's whole horizon would take longer, it extrapolates.
Timer quick_timer(const TrainingJob& job, const Clock& clock);
/// One epoch, as a part of a launch of at most `most_epochs`. Clear the trainer afterwards.
double epoch_seconds(Trainer& trainer, Start start, const Timer& timer, double most_epochs = 1000);

} // namespace gradplan
