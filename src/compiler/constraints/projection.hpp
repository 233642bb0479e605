#pragma once

#include "compiler/constraints/decode.hpp"

namespace gradplan {

/// One field of the action while it is being decoded.
struct Choice {
  Value input;
  Value value;
  Value parameter;
  Bounds bounds;
  double usual = 0;
};

/// Whether raising actions is what meets it.
bool is_demand(const Allowance& allowance);

/// Moves the values towards the ends of their bounds that help, until the allowance is met. Numbers and
/// probabilities all move in proportion; flags give way in the order of their preferences.
void project(const Allowance& allowance, std::vector<Choice>& choices, Decoding decoding);

} // namespace gradplan
