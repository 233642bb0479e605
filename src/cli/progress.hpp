#pragma once

#include "options.hpp"

namespace gradplan::cli {

/// The planner's options, which under `--verbose` log its progress about once a second.
PlanOptions with_progress(const Options& options);

} // namespace gradplan::cli
