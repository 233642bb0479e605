#pragma once

#include "support/models.hpp"

namespace gradplan::testing {

/// One of many carts of one shape, each with its own goal, start and horizon.
inline std::string cart_text(std::size_t number, bool noisy = false) {
  const std::string gust = noisy ? " + Normal(0, 0.01)" : "";
  const auto n = static_cast<double>(number);
  return problem_text(R"(
    pvariables {
      GOAL : { non-fluent, real, default = 0.5 };
      x : { state-fluent, real, default = 0 };
      v : { state-fluent, real, default = 0 };
      u : { action-fluent, real, default = 0 };
    };
    cpfs { x' = x + v; v' = v + u)" +
                          gust + R"(; };
    reward = -(x - GOAL) * (x - GOAL) - u * u;
    action-preconditions { u >= -1; u <= 1; };)",
                      "non-fluents { GOAL = " + std::to_string(2.5 + n / 4) + "; }; init-state { x = " +
                          std::to_string(-n / 8) + "; }; horizon = " + std::to_string(6 + number % 5) + ";");
}

inline Model cart(std::size_t number, bool noisy = false) {
  return model_from(cart_text(number, noisy));
}

} // namespace gradplan::testing
