#pragma once

#include "compiler/constraints/constraints.hpp"

namespace gradplan {

enum class Decoding : std::uint8_t {
  Smooth,  ///< Bools and enums are probabilities. Parameters lie in their box.
  Exact,   ///< Parameters lie in their box.
  Careful, ///< Exact, for any parameters; reals stay the margin setting's distance inside their limits.
};

/// The action that a step's parameters stand for in the current state: one value per field, inside its
/// bounds and couplings. There is a parameter for each slot of the encoded action; a bool's or an
/// enum's is a preference from 0 to 1.
std::vector<Value> decode_action(const CheckedModel& model, const Dynamics& dynamics,
                                 const Constraints& constraints, const std::vector<Value>& parameters,
                                 Decoding decoding);

} // namespace gradplan
