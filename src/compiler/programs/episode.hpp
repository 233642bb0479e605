#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// Random actions draw from beyond the noise that the model uses.
constexpr int kPolicyNoise = 1 << 28;

/// The states of a step program, with the flag that says that no termination has been met.
struct Episode {
  std::vector<Carried> states;
  Value alive;
  Value alive_next;
};

Episode make_episode(const Dynamics& dynamics);
/// The state at a step as programs start from it: encoded, and alive.
void encode_start(const Dynamics& dynamics, std::span<const double> state, int step,
                  std::span<double> encoded);
std::vector<double> encode_start(const Dynamics& dynamics, std::span<const double> state, int step = 0);
/// The same for a start of a model with the same fluents, which may or may not have a clock.
void copy_start(const Dynamics& dynamics, std::span<const double> other, int step, std::span<double> encoded);
/// A real parameter for each slot of the encoded action.
std::vector<Value> parameter_inputs(const Dynamics& dynamics);
/// Puts `actions` in the place of the action inputs.
Program with_actions(const Program& program, const Dynamics& dynamics, const std::vector<Value>& actions);
Program compact_noise(const Program& program);

} // namespace gradplan
