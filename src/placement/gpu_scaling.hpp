#pragma once

#include "engine/trainer.hpp"
#include "placement/job.hpp"

namespace gradplan {

/// To load the library and join the cards.
constexpr double kNcclStartSeconds = 1;

/// Predicts a job's cost on several cards like that of `trainer` from its cost on that one. The setup that is
/// added is that of communicating, not of starting cards.
Candidate predict_on_gpus(const Candidate& on_one, int gpus, const Trainer& trainer, const RoundShape& round);

} // namespace gradplan
