#pragma once

#include "options.hpp"

namespace gradplan::cli {

/// Settles what depends on several options, and finds the problem's files. Throws if options contradict
/// each other.
void settle(Options& options);

} // namespace gradplan::cli
