#pragma once

#include <gradplan/model.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace gradplan {

/// The widest bounds found over the ground actions of one action fluent.
struct ActionBounds {
  std::string fluent;
  double lower = 0;
  double upper = 0;
  /// Whether the state can tighten them.
  bool reads_state = false;
};

/// What the compiler makes of a model.
struct Summary {
  /// Whether a draw that is not degenerate can reach the reward or a constraint.
  bool stochastic = false;
  /// Aggregation terms per step, once non-fluents are folded.
  std::int64_t terms = 0;
  std::vector<ActionBounds> bounds;
  /// What the planner treats approximately, each as `FILE:LINE:COLUMN: message`.
  std::vector<std::string> approximations;
};

Summary summarize(const Model& model);

} // namespace gradplan
