#pragma once

#include "engine/trainer.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/search/search.hpp"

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
  virtual void set_start(int /*step*/, std::span<const double> /*state*/, const Budget& /*budget*/) {}
  /// Goes on with other non-fluents, on the same devices. If it throws, nothing has changed.
  virtual void update(const Model& model) = 0;
  /// The best so far.
  [[nodiscard]] virtual PolicyData policy() const = 0;
  [[nodiscard]] PlanStatistics statistics() const;

  [[nodiscard]] virtual const Search& search() const = 0;
  [[nodiscard]] virtual const Trainer& trainer() const = 0;
  [[nodiscard]] const Task& task() const { return search().task; }
  [[nodiscard]] const Setup& setup() const { return search().setup; }
  /// Whether `act` reads observations rather than states.
  [[nodiscard]] bool observes() const { return setup().is_network() && task().model().observation_size > 0; }

protected:
  Agent(PlanOptions options, PlannerContext context)
      : options_(std::move(options)), context_(std::move(context)) {}

  /// Adds a budget's work to the statistics.
  Progress count(const Progress& progress);

  PlanOptions options_;
  PlannerContext context_;
  PlanStatistics statistics_;
  /// Whether a budget has been spent on this model.
  bool improved_ = false;
};

/// Compiles what the options ask for.
std::unique_ptr<Agent> make_agent(const Model& model, const PlanOptions& options,
                                  const PlannerContext& context);
/// Searches for a sequence of actions, once or at every step.
std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const PlannerContext& context);
/// Trains a policy network, and then acts by it on the host.
std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context);

} // namespace gradplan
