#pragma once

#include "engine/trainer.hpp"
#include "placement/placement.hpp"
#include "planner/agents/gpu_start.hpp"
#include "planner/execution/executor.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/search/search.hpp"

#include <gradplan/error.hpp>

#include <set>

namespace gradplan {

/// What stands behind a `Planner`: a search for plans, a network or a value function, and the execution of
/// what it finds.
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
  void update(const Model& model);
  void forecast(int step, std::size_t index, std::span<const double> values);
  /// Its series change with the forecasts.
  [[nodiscard]] const Model& model() const { return model_; }
  /// Of the latest `act`, without the status.
  [[nodiscard]] virtual ExpectedPlan expected_plan() = 0;
  /// Of the latest budget.
  [[nodiscard]] Status last_status() const { return last_status_; }
  /// Whether it has a use for the options' policy to start from.
  [[nodiscard]] virtual bool uses_start() const { return true; }
  /// The best so far.
  [[nodiscard]] virtual PolicyData policy() const = 0;
  [[nodiscard]] virtual PlanStatistics statistics() const;

  [[nodiscard]] virtual const Search& search() const = 0;
  [[nodiscard]] virtual const Trainer& trainer() const = 0;
  /// A reference to it stays valid until `update`, even if the search changes its device.
  [[nodiscard]] const Task& task() const { return search().task; }
  [[nodiscard]] virtual std::shared_ptr<const Task> shared_task() const = 0;
  [[nodiscard]] const Setup& setup() const { return search().setup; }
  /// Whether `act` reads observations rather than states.
  [[nodiscard]] bool observes() const {
    return (setup().is_network() || setup().is_online()) && task().model().observation_size > 0;
  }
  /// Whether a GPU that its options name was chosen by `Auto`.
  [[nodiscard]] bool gpu_is_optional() const { return context_.gpu_is_optional; }
  /// Warns once of each series that has no value for one of so many steps.
  void warn_if_series_end(std::int64_t steps);
  /// To be called once it is made: tells a GPU that is starting what it has to beat.
  void compare_with_gpu();

protected:
  /// How a budget ended.
  struct Outcome {
    Status status = Status::Budget;
    const char* method = "start";
    std::optional<double> residual = {};
  };

  Agent(const Model& model, PlanOptions options, PlannerContext context);

  /// Spends a budget on `search_for`, counts its work, and takes a checkpoint however it ends.
  Progress spend(const Budget& budget);
  /// If a GPU that `Auto` chose fails under the work, it is done again on the CPU.
  template <class Work> void with_fallback(const Work& work) {
    try {
      return work();
    } catch (const Error& error) {
      if (!leave_gpu(error)) {
        throw;
      }
    }
    work();
  }
  [[nodiscard]] static std::shared_ptr<const Task> make_task(const Model& model, const PlanOptions& options) {
    return std::make_shared<const Task>(checked_model(model), !options.ignore_invariants,
                                        trains_network(options), options.mode == Mode::Online);
  }
  /// The task of `model_`. It settles the precision, which updates then keep.
  std::shared_ptr<const Task> first_task();
  /// For `GpuHooks::start`.
  StartGpu gpu_starter();
  /// Online, goes on on a GPU that has started, and returns the seconds that this took. It waits for none.
  double move_between_decisions();
  /// Whether there has been an update since `model` was the agent's.
  [[nodiscard]] bool is_outdated(const Model& model) const {
    return checked_model(model) != checked_model(model_);
  }
  /// For `Search::take_checkpoint`. Empty if nobody listens.
  std::function<void()> checkpoint_taker();

  /// Of the latest budget.
  [[nodiscard]] virtual Outcome outcome() const;
  /// Warns once that an equality holds only within its tolerance, and of each invariant that an action
  /// breaks.
  void warn_of_action(const Executor& executor, int step);

  /// The part of `update` that differs by kind. It is called before `model_` changes.
  virtual void take_model(const Model& model) = 0;
  virtual void note_forecast() {}
  virtual Progress search_for(const Budget& budget) = 0;
  // These two are for agents that can be on a GPU.
  /// Goes on from the incumbent with the same task and new kernels, and without a call to the old ones'
  /// device. If it throws, nothing has changed.
  virtual void rebuild(const PlanOptions& /*options*/) {}
  /// Returns a function that builds a search with these options. It runs on another thread, so it has its own
  /// task. The result is adopted with the non-fluents that the agent has by then.
  virtual std::function<PreparedSearch()> preparer(const PlanOptions& /*options*/) { return nullptr; }
  /// The incumbent with an optimizer's state, or in the middle of a round, a member that beats it.
  virtual PolicyData resumable_policy(bool within_round) = 0;

  Model model_;
  PlanOptions options_;
  PlannerContext context_;
  PlanStatistics statistics_;
  /// Whether a budget has been spent on this model.
  bool improved_ = false;
  /// The invariants that have been said to break.
  std::set<int> named_invariants_;

private:
  /// Whether planning could be moved to the CPU after this failure.
  bool leave_gpu(const Error& failure);
  void start_gpu(const GpuJoin& join);
  /// Goes on on the GPU that has started.
  void move_to_gpu();
  /// Between these, a late start counts the time, and a GPU that is ready interrupts the search.
  void watch_for_gpu();
  void stop_watching_for_gpu();
  /// Spends a budget on the current devices, or returns nothing if the rest of it is for others.
  std::optional<Progress> search_until_move(const Budget& budget);
  Progress search_on_any_device(const Budget& budget);
  [[nodiscard]] bool takes_checkpoints() const {
    return options_.on_checkpoint && options_.mode == Mode::Offline;
  }

  /// Set when one of the user's callbacks throws, which is no fault of the device. Copies of the options
  /// share it.
  std::shared_ptr<std::atomic<bool>> callback_failed_ = std::make_shared<std::atomic<bool>>(false);
  /// Online, of the episode's worst decision.
  Outcome outcome_;
  Status last_status_ = Status::Budget;
  bool warned_of_equality_ = false;
  /// Of the series that have been said to end early.
  std::set<std::size_t> warned_of_series_;
  /// The epochs of the budget's whole rounds at its last checkpoint.
  std::int64_t checkpointed_epochs_ = 0;
  /// The one that callers may still refer to, after a move to a GPU's search with a task of its own.
  std::shared_ptr<const Task> task_before_move_;
  /// A start with a delay. Each search counts that delay afresh, until one has outlasted it.
  std::optional<GpuJoin> late_start_;
  /// Its thread reads `context_`, so it ends first.
  std::unique_ptr<GpuStart> gpu_start_;
};

/// Compiles what the options ask for, and warns of an initial state that breaks an invariant.
std::unique_ptr<Agent> make_agent(const Model& model, const PlanOptions& options,
                                  const PlannerContext& context);
/// The same with no such warning, for a further episode.
std::unique_ptr<Agent> make_placed_agent(const Model& model, const PlanOptions& options,
                                         const PlannerContext& context);
/// Searches for a sequence of actions, once or at every step.
std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const PlannerContext& context);
/// Trains a policy network, and then acts by it on the host.
std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context);
/// Learns a value function on the CPU, and then acts by it.
std::unique_ptr<Agent> make_value_agent(const Model& model, const PlanOptions& options,
                                        const PlannerContext& context);

} // namespace gradplan
