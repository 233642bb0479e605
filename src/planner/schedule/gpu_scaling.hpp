#pragma once

#include "planner/schedule/forecast.hpp"

namespace gradplan {

/// To load the library and join the cards.
constexpr double kNcclStartSeconds = 1;

/// What it adds to an epoch to sum a gradient of so many bytes over so many cards.
double predicted_sum_seconds(double bytes, double gpus);

/// Predicts a job's cost on several cards like `gpu` from its cost on that one, where `trainer` has it.
/// `step` is the training program. The setup that is added is that of communicating, not of starting cards.
Candidate predict_on_gpus(const Candidate& on_one, int gpus, const Program& step, const Trainer& trainer,
                          const Backend& gpu, const RoundShape& round);

} // namespace gradplan
