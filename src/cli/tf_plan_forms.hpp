#pragma once

#include "options.hpp"

#include <string>
#include <vector>

namespace gradplan::cli {

/// Replaces tf-plan's options of one dash and several letters, such as `-hr`, with their long names.
std::vector<std::string> with_long_names(std::vector<std::string> words);

/// Fills in what `tensorplan`, `straightline` and `hindsight` assume where the user gave nothing.
void apply_tf_plan_defaults(PlanOptions& plan, Mode mode);

} // namespace gradplan::cli
