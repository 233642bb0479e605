#include "solver/scaling.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

double largest_finite(const double* values, int count) {
  double largest = 0;
  for (int i = 0; i < count; ++i) {
    largest = std::isfinite(values[i]) ? std::max(largest, std::abs(values[i])) : largest;
  }
  return largest;
}

} // namespace

Scaling::Scaling(const SmoothPart& part)
    : variables(part.variables()), functions(part.functions.size()), slopes(part.jacobian.size()) {}

void Scaling::measure(const SmoothPart& part, const Columns& point, const Columns& values,
                      const Columns& derivatives, int horizon) {
  for (std::size_t entry = 0; entry < slopes.size(); ++entry) {
    slopes[entry] = largest_finite(derivatives[entry], horizon);
  }
  const auto propagate = [&] {
    std::ranges::fill(functions, 0);
    for (std::size_t entry = 0; entry < slopes.size(); ++entry) {
      const auto [row, column] = part.jacobian[entry];
      functions[row] = std::max(functions[row], slopes[entry] * variables[column]);
    }
  };
  // A state's size is how far the actions move it, since its value may have any offset.
  const std::span<double> states = std::span(variables).subspan(part.actions.size());
  std::ranges::fill(states, 0);
  for (bool has_grown = true; has_grown;) {
    propagate();
    has_grown = false;
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (states[i] == 0 && functions[i + 1] > 0) {
        states[i] = functions[i + 1] * std::sqrt(horizon);
        has_grown = true;
      }
    }
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    const double magnitude = largest_finite(values[i + 1], horizon);
    // It may also drift by itself.
    const double drift = std::abs(values[i + 1][0] - point[part.actions.size() + i][0]) * std::sqrt(horizon);
    states[i] = std::isfinite(drift) ? std::max(states[i], drift) : states[i];
    states[i] = states[i] > 0 ? std::max(states[i], 1e-6 * magnitude) : std::max(magnitude, 1.0);
  }
  propagate();
  // A start may be where a function is flat.
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const double magnitude = largest_finite(values[i], horizon);
    functions[i] = functions[i] > 1e-9 * magnitude ? std::max(functions[i], 1e-3 * magnitude) : magnitude;
  }
}

} // namespace gradplan
