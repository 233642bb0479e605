#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// How well one step explains an observation. It is conditional on the draws that it does not integrate out,
/// so its mean over the noise is the true likelihood.
struct Likelihood {
  /// The logarithm, over the values that are possible.
  Value log;
  /// How many are impossible. An observation also says that the episode has not ended.
  Value misses;
  /// For reals with no known density, the sum of the logarithms of their distances from what is drawn.
  Value distance;
  /// The next states. Those that are observed directly, and have a density, take the observed value.
  std::vector<Carried> states;
};

/// The encoded observation is read from `Array::Parameter`, from `offset` on.
Likelihood derive_likelihood(const Dynamics& dynamics, const std::vector<Carried>& states, int offset);

} // namespace gradplan
