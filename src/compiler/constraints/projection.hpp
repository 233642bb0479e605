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

/// Whether it is met by raising actions, as `sum a >= 1` is.
bool is_lower_limit(const Coupling& coupling);

/// Moves the values towards the bounds that leave the most slack, until the coupling is met. Numbers and
/// probabilities all move in proportion; flags are reset in the order of their preferences.
void project(const Coupling& coupling, std::vector<Choice>& choices, Decoding decoding);

} // namespace gradplan
