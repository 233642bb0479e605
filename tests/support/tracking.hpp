#pragma once

#include "support/models.hpp"

namespace gradplan::testing {

/// Each step's best `u` is its `GOAL`, up to its `LIMIT`, and then earns 0.
inline std::string tracking_text(const std::string& next = "u", const std::string& more = "") {
  return problem_text(R"(
    pvariables {
      GOAL : {non-fluent, real, default = 0}; LIMIT : {non-fluent, real, default = 5}; FLOOR : {non-fluent, real, default = -9};
      x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0};)" +
                          more + R"(
    };
    cpfs { x' = )" + next +
                          R"(; };
    reward = -pow[u - GOAL, 2] - 0.000001 * x;
    action-preconditions { u >= -5; u <= 5; u <= LIMIT; };
    state-invariants { x >= FLOOR; };)",
                      "horizon = 4;");
}

/// Its positions among the non-fluents.
enum TrackingSeries : std::size_t { kGoal, kLimit, kFloor };

inline Model tracking(const std::vector<double>& goals = {1, -2, 3, 0.5}) {
  return model_from(tracking_text()).with_series({{kGoal, goals}});
}

} // namespace gradplan::testing
