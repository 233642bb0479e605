#pragma once

#include "compiler/lower/dynamics.hpp"
#include "engine/host_step.hpp"
#include "engine/rollouts.hpp"

#include <gradplan/simulator.hpp>

namespace gradplan {

/// Draws many samples of single transitions with a compiled kernel.
class Transitions {
public:
  Transitions(const CheckedModel& model, const Dynamics& dynamics, const Backend& backend, int usual_samples);

  TransitionSample sample(std::span<const double> state, std::span<const double> action, int samples,
                          unsigned seed, unsigned call, int step = 0);

private:
  const CheckedModel& model_;
  const Dynamics& dynamics_;
  Rollouts rollouts_;
  /// Legality is decided in f64, whatever the kernel's precision.
  HostStep legality_;
  TiledArray action_;
};

} // namespace gradplan
