#pragma once

#include "support/models.hpp"

#include <cmath>

namespace gradplan::testing {

/// `x' = growth x + u` from 1, at a cost of `x^2 + u^2`. `more` is added to the next state.
inline Model regulator(double growth, int horizon, const std::string& more = "0") {
  return model_of(R"(
    pvariables { x : {state-fluent, real, default = 1}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = )" + std::to_string(growth) +
                      " * x + u + " + more + R"(; };
    reward = -x * x - u * u;
    action-preconditions { u >= -5; u <= 5; };)",
                  "horizon = " + std::to_string(horizon) + ";");
}

/// The regulator's cost from 1 over a long horizon, which is the root of its Riccati equation.
inline double regulator_cost(double growth) {
  return (growth * growth + std::sqrt(std::pow(growth, 4) + 4)) / 2;
}

/// A store of up to 10 that starts at 4, and buys or sells up to 3 a step at prices that go 1, 5, 1, 5, and
/// so on. `constraints` are further sections.
inline Model store(const std::string& constraints, int horizon = 6, const std::string& inflow = "0") {
  return model_of(R"(
    pvariables {
      t : {state-fluent, int, default = 0}; level : {state-fluent, real, default = 4};
      buy : {action-fluent, real, default = 0}; sell : {action-fluent, real, default = 0};
    };
    cpfs { t' = t + 1; level' = level + buy - sell + )" +
                      inflow + R"(; };
    reward = (if (mod[t, 2] == 0) then 1 else 5) * (sell - buy) - 0.01 * (sell + buy);
    action-preconditions { buy >= 0; buy <= 3; sell >= 0; sell <= 3; };
    state-invariants { level >= 0; level <= 10; };)" +
                      constraints,
                  "horizon = " + std::to_string(horizon) + ";");
}

} // namespace gradplan::testing
