#pragma once

#include <span>
#include <vector>

namespace gradplan {

/// How a plan's parameters answer to a state that is not the expected one.
struct Feedback {
  /// One of the plan's parameters, and one of `states`.
  struct Link {
    int output = 0;
    int state = 0;

    bool operator==(const Link&) const = default;
  };

  /// Slots of the encoded state.
  std::vector<int> states;
  /// Without any, the plan has no feedback.
  std::vector<Link> links;
  /// Step after step: a value for each of `states`, and a gain for each link.
  std::vector<double> expected;
  std::vector<double> gains;

  /// Adds each link's gain times its state's deviation to a step's parameters.
  void apply(std::size_t step, std::span<const double> state, std::span<double> parameters) const {
    for (std::size_t i = 0; i < links.size(); ++i) {
      if (const double gain = gains[step * links.size() + i]; gain != 0) {
        const auto [output, read] = links[i];
        parameters[output] += gain * (state[states[read]] - expected[step * states.size() + read]);
      }
    }
  }

  /// Takes another's steps from step `first` on. The earlier ones are kept if the links are the same.
  void replace_from(std::size_t first, std::size_t horizon, const Feedback& rest);
};

} // namespace gradplan
