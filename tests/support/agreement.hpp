#pragma once

#include "support/probes.hpp"

namespace gradplan::testing {

/// What rounding may do to a short episode or its gradient.
inline double tolerance(const Backend& backend) {
  return backend.f64 ? 1e-9 : 5e-4;
}

/// Checks a back end's episodes, with the same noise, against the reference device's.
void check_episodes(const Backend& backend, const Task& task, Experiment experiment);
/// Checks a back end's gradients against the reference device's, which keeps its whole tape.
void check_gradients(const Backend& backend, const Task& task, Experiment experiment);
/// Checks the gradients of plans that get a prologue, over a horizon that fills no tile.
void check_prologue(const Backend& backend);
/// Checks the episodes and gradients of dense contractions, under a mapping that sums them in tiles of rows.
void check_contractions(const Backend& backend, int objects, const Mapping& mapping);
/// Checks the gradients of a step so small that the horizon is run in blocks, with a discount and without.
void check_tiny_steps(const Backend& backend);
/// Checks an episode of a model without noise against the interpreter.
void check_against_interpreter(const Backend& backend, const Task& task, Experiment experiment);

} // namespace gradplan::testing
