#pragma once

#include <string>

namespace gradplan::testing {

/// The text of a well-typed problem with no noise, whose values stay finite. A seed always gives the
/// same one. `constrained` adds preconditions, invariants and max-nondef-actions.
std::string random_program(unsigned seed, bool constrained);

} // namespace gradplan::testing
