#pragma once

#include "engine/trainer.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/search/context.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// What stands behind a `Planner`: a search for plans or for a network, and the execution of what it finds.
class Agent {
public:
  virtual ~Agent() = default;

  virtual Progress improve(const Budget& budget) = 0;
  virtual std::span<const double> act(int step, std::span<const double> input) = 0;
  virtual std::span<const double> act_within(int step, std::span<const double> input, const Budget& budget) {
    improve(budget);
    return act(step, input);
  }
  /// Says what `improve` is about to spend this budget on. A network is trained for every state alike.
  virtual void look_from(int /*step*/, std::span<const double> /*state*/, const Budget& /*budget*/) {}
  /// Takes other non-fluents. False if a new agent must take over, from this one's policy.
  virtual bool update(const Model& /*model*/) { return false; }
  /// Goes on with the episode of the agent that this one takes over from.
  virtual void continue_from(const Agent& /*before*/) {}
  /// The best so far.
  [[nodiscard]] virtual PolicyData policy() const = 0;
  [[nodiscard]] virtual PlanStatistics statistics() const = 0;

  [[nodiscard]] virtual const Task& task() const = 0;
  [[nodiscard]] virtual const Setup& setup() const = 0;
  [[nodiscard]] virtual const Devices& devices() const = 0;
  /// Whether `act` reads observations rather than states.
  [[nodiscard]] virtual bool observes() const { return false; }
};

/// Compiles what the options ask for.
std::unique_ptr<Agent> make_agent(const Model& model, const PlanOptions& options,
                                  const PlannerContext& context);

} // namespace gradplan
