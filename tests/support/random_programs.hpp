#pragma once

#include <string>

namespace gradplan::testing {

/// The text of a well-typed problem with no noise, whose values stay finite. A seed always gives the
/// same one. `constrained` adds preconditions, invariants and max-nondef-actions.
std::string random_program(unsigned seed, bool constrained);
/// How many seeds a test tries. `GRADPLAN_SEEDS=N` multiplies the usual number, for a longer hunt.
unsigned seed_count(unsigned usual);

} // namespace gradplan::testing
