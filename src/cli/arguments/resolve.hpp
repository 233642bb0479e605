#pragma once

#include "options.hpp"

namespace gradplan::cli {

/// Resolves what depends on several options, and finds the problem's files. Throws if options contradict
/// each other.
void resolve_options(Options& options);
/// Names the given options that training a value function does not read.
void note_unused_by_values(const Options& options);

} // namespace gradplan::cli
