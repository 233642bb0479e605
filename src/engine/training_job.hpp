#pragma once

#include "compiler/emit/mapping.hpp"
#include "compiler/ir/program.hpp"
#include "engine/network/network_layout.hpp"

#include <gradplan/planner.hpp>

namespace gradplan {

/// Where rollouts start, and how far they run.
struct Start {
  /// Encoded.
  std::vector<double> state;
  int horizon = 1;
  double discount = 1;
  /// If the state is hidden, plans start from these instead: a power of two of equally likely ones, one after
  /// another.
  std::vector<double> particles = {};
  /// Changes whenever they do.
  unsigned belief = 0;

  [[nodiscard]] int particle_count() const { return static_cast<int>(particles.size() / state.size()); }
  [[nodiscard]] std::span<const double> particle(unsigned number) const {
    return std::span(particles).subspan(number % particle_count() * state.size(), state.size());
  }
};

/// What a job needs besides if its members are networks.
struct NetworkJob {
  NetworkShape shape;
  /// What a network reads at an episode's first step.
  std::vector<double> first_features;
  /// About how many samples each is evaluated on.
  int evaluation_samples = 1;
  bool tf32 = false;
  /// Whether a library multiplies the layers; chosen by size unless given.
  std::optional<bool> stepwise = std::nullopt;
};

/// What is trained, and how. Its members are plans, or networks. The programs' graph must outlive its users.
struct TrainingJob {
  /// The relaxed step, whose first output is its reward, and the exact one that members are evaluated on.
  Program step = {};
  Program exact_step = {};
  /// A step's parameters: those that set the action, and then the Lagrange multipliers.
  int actions = 0;
  int multipliers = 0;
  int members = 1;
  int samples = 1;
  /// The longest that a launch may look ahead. Networks always look this far.
  int horizon = 1;
  kernel::Rule rule = {};
  Objective objective = {};
  /// Whether the plans are scenarios that share their first step, each with noise that stays fixed.
  bool tied = false;
  /// Whether starts have particles.
  bool has_belief = false;
  unsigned seed = 0;
  unsigned evaluation_seed = 0;
  /// For plans, the bounds of a step's parameters.
  std::vector<double> lower = {};
  std::vector<double> upper = {};
  std::optional<NetworkJob> network = std::nullopt;
  /// A team's tape is cut into segments past this size.
  double tape_bytes = 256e6;
  std::optional<Mapping> mapping = std::nullopt;
  /// Whether a GPU also scores and edits the members. Its sums then round otherwise than the host's.
  bool rounds_on_device = false;

  [[nodiscard]] kernel::Risk risk() const { return static_cast<kernel::Risk>(objective.kind); }
  [[nodiscard]] bool has_risk() const { return risk() != kernel::Risk::Mean; }
  [[nodiscard]] int step_slots() const { return actions + multipliers; }
  /// The first slot of a step in a plan.
  [[nodiscard]] std::int64_t slot_of(int index) const {
    return kernel::kPlanHeader + std::int64_t{index} * step_slots();
  }
};

} // namespace gradplan
