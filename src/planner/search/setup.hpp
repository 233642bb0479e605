#pragma once

#include "compiler/programs/task.hpp"
#include "core/clock.hpp"
#include "engine/shards/ranks.hpp"
#include "placement/job.hpp"
#include "placement/sharding.hpp"
#include "planner/search/constants.hpp"

namespace gradplan {

struct RoundProfile;

/// What a planner takes from outside. The flag and the clock must outlive it.
struct PlannerContext {
  const std::atomic<bool>& cancelled;
  OpenBackend open = open_backend;
  const Clock& clock = kWallClock;
  /// As the function of that name, for the GPU that `open` would give.
  WhyNoGpu why_no_gpu = gradplan::why_no_gpu;
  /// Whether a GPU that the options name was chosen by `Auto`.
  bool gpu_is_optional = false;
  /// Optional. Like `cancelled`, it ends a search, but for a reason of the planner's own.
  const std::atomic<bool>* interrupted = nullptr;
  /// What the current budget has spent on other devices, which progress includes.
  Progress earlier = {};
  /// Optional. It counts the rounds, and its seconds receive the sums of their parts.
  RoundProfile* rounds = nullptr;
  /// For the work that the host does beside a GPU.
  OpenBackend open_host = Backend::open;
};

/// The options with every choice made but the device.
struct Setup {
  Setup(const Task& task, PlanOptions given);

  [[nodiscard]] bool is_online() const { return options.mode != Mode::Offline; }
  [[nodiscard]] bool is_hindsight() const { return options.mode == Mode::Hindsight; }
  [[nodiscard]] bool is_network() const { return options.policy == PolicyKind::Network; }
  [[nodiscard]] bool is_value() const { return options.policy == PolicyKind::Value; }
  [[nodiscard]] const Pacing& pacing() const {
    return is_network() ? kNetworkPacing : (is_value() ? kValuePacing : kPlanPacing);
  }
  /// About how many values a plan holds. It is never 0.
  [[nodiscard]] double plan_size() const { return look_ahead * (actions + 1.0); }
  void warn(const std::string& message) const { gradplan::warn(options.execution, message); }
  /// Whether the options leave the number of members to us.
  [[nodiscard]] bool chooses_batch() const {
    return options.plans == 0 && options.samples == 0 && options.batch == 0;
  }
  /// Whether the options leave the hyper-parameters to selection.
  [[nodiscard]] bool tunes_itself() const { return !options.budget.epochs && !options.learning_rate; }
  /// Whether solvers may run beside the population.
  [[nodiscard]] bool uses_solvers() const { return chooses_method() && !has_belief; }
  /// Whether the options leave the method to us. A rate or an optimizer asks for gradient steps.
  [[nodiscard]] bool chooses_method() const {
    return !options.learning_rate && !options.optimizer && !is_hindsight() && !is_network() && actions > 0 &&
           options.objective.kind == Objective::Kind::Mean && !spans_ranks(options.execution);
  }
  /// Lowers the number of members, if it is ours to choose.
  void limit_members(int most);
  /// Whether a larger device may have a larger batch. Fixed epochs give the same search on every one.
  [[nodiscard]] bool can_widen() const {
    const bool has_deadline = options.budget.seconds && !is_hindsight();
    return chooses_batch() && (!is_online() || has_deadline) && !options.budget.epochs && actions > 0 &&
           !spans_ranks(options.execution);
  }
  /// For the same options, on the same devices.
  void take_batch(const Setup& other);

  PlanOptions options;
  int horizon = 1;
  /// The most steps that a plan has.
  int look_ahead = 1;
  /// Plans or networks.
  int members = 1;
  int samples = 1;
  /// Of the task: whether noise matters, whether all actions are bools or enums, and a step's parameters.
  bool stochastic = false;
  bool discrete = false;
  int actions = 0;
  /// Whether it plans online on a POMDP.
  bool has_belief = false;
  /// Whether members can earn an exploration bonus.
  bool explores = false;
  /// Whether the time affords fewer members than usual, and so only a few epochs.
  bool is_short_of_time = false;
  kernel::Rule rule = {};

private:
  void choose_batch();
  void choose_exploration();
};

/// A saved policy to start from decides the kind. Online, a value function only serves the search for plans.
PolicyKind trained_kind(const PlanOptions& options);
inline bool trains_network(const PlanOptions& options) {
  return trained_kind(options) == PolicyKind::Network;
}

/// Throws unless the budget makes sense.
void check_budget(const Budget& budget);

} // namespace gradplan
