#pragma once

#include "compiler/ir/program.hpp"

namespace gradplan {

struct Relaxed {
  Program program;
  /// The comparisons, roundings and draws that were smoothed.
  std::vector<Span> places;
};

/// Smooths the discrete operations that a parameter reaches, but not the `continuous` comparisons.
/// Bools become probabilities. The settings say how sharp a comparison is, and how much of the exact
/// value of a comparison (hardness) or a draw (sampling) replaces the smooth one; the slope is always
/// the smooth one's. What the `varied` nodes reach is smoothed too.
Relaxed relax(const Program& program, NodeTable<bool> continuous, NodeTable<bool> varied = {});
/// Takes the exact value wherever there is a choice.
Program harden(const Program& program);
/// Multiplies by the reciprocals of constant divisors, which rounds differently.
Program invert_divisors(const Program& program);

} // namespace gradplan
