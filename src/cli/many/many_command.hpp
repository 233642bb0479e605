#pragma once

#include "exit_status.hpp"
#include "options.hpp"
#include "stopwatch.hpp"

namespace gradplan::cli {

/// The status is that of the first file that failed.
ExitStatus run_many(const Options& options, const Stopwatch& clock);

} // namespace gradplan::cli
