#pragma once

#include "options.hpp"

#include <string>
#include <vector>

namespace gradplan::cli {

constexpr int tf_plan_epochs = 500;

/// Replaces tf-plan's options of one dash and several letters, such as `-hr`, with their long names.
std::vector<std::string> with_long_names(std::vector<std::string> words);

/// Fills in what `tensorplan`, `straightline` and `hindsight` assume where the user gave nothing.
void apply_tf_plan_defaults(Options& options, Mode mode);

/// Gives each decision the epochs of its step.
void apply_schedule(PlanOptions& plan, const EpochSchedule& schedule);

} // namespace gradplan::cli
