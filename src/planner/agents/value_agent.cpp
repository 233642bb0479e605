#include "planner/agents/policy_agent.hpp"
#include "planner/closed_loop/value_training.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/values/constants.hpp"

namespace gradplan {
namespace {

Backend open_learning_cpu(const Execution& execution, const PlannerContext& context) {
  const DeviceKind named = named_device(execution);
  if ((named != DeviceKind::Auto && named != DeviceKind::Cpu) || spans_ranks(execution)) {
    throw Error(Error::Kind::Usage,
                "a value function is trained on the CPU of one process; choose cpu or auto");
  }
  return context.open(DeviceKind::Cpu, execution);
}

/// All that depends on the non-fluents.
struct ValueSolver {
  ValueSolver(std::shared_ptr<const Task> shared, const PlanOptions& options, const PlannerContext& context)
      : task(std::move(shared)), setup(*task, with_one_member(options)),
        kernels(Kernels::make({open_learning_cpu(options.execution, context)}, plan_job(*task, setup))),
        search(*task, setup, context, *kernels.evaluator) {
    auto method = std::make_unique<ValueTraining>(search, kernels.trainer->backend());
    learner = &method->learner();
    search.add(std::move(method));
  }

  static PlanOptions with_one_member(PlanOptions options) {
    options.plans = options.samples = 1;
    options.batch = 0;
    return options;
  }

  [[nodiscard]] PolicyData policy() const {
    return {setup.horizon, task->keeps_invariants(), learner->function(), {}};
  }

  /// Acts by what has been learned, from now on.
  void run_learned() {
    runner = std::make_unique<PolicyRunner>(*task, std::make_shared<const PolicyData>(policy()),
                                            stream_seed(setup.options.execution.seed, Stream::Choices));
  }

  std::shared_ptr<const Task> task;
  Setup setup;
  /// They only say where the search runs, and are never compiled.
  Kernels kernels;
  Search search;
  ValueLearner* learner = nullptr;
  std::unique_ptr<PolicyRunner> runner;
};

class ValueAgent final : public PolicyAgent {
public:
  ValueAgent(const Model& model, const PlanOptions& options, const PlannerContext& context)
      : PolicyAgent(model, options, context) {
    statistics_.compile_seconds = context_.clock.seconds_of([&] {
      go_on(first_task(), content_of<ValueFunction>(options.start), kLearner.windows_after_saving);
    });
  }

  [[nodiscard]] PlanStatistics statistics() const override {
    PlanStatistics result = Agent::statistics();
    result.samples = result.shares.at(0).samples = solver_->learner->episodes();
    return result;
  }

  [[nodiscard]] PolicyData policy() const override { return solver_->policy(); }
  [[nodiscard]] const Search& search() const override { return solver_->search; }
  [[nodiscard]] std::shared_ptr<const Task> shared_task() const override { return solver_->task; }
  [[nodiscard]] const Trainer& trainer() const override { return *solver_->kernels.trainer; }

private:
  [[nodiscard]] PolicyRunner& runner() override { return *solver_->runner; }
  void run_latest() override { solver_->run_learned(); }

  void go_on(std::shared_ptr<const Task> task, const ValueFunction* from, int most_windows) {
    auto next = std::make_unique<ValueSolver>(std::move(task), options_, context_);
    if (from != nullptr) {
      next->learner->continue_from(*from, most_windows);
    }
    next->run_learned();
    next->search.state.rollout_steps = solver_ ? search().state.rollout_steps : 0;
    next->search.take_checkpoint = checkpoint_taker();
    solver_ = std::move(next);
  }

  void take_model(const Model& model) override {
    const ValueFunction learned = solver_->learner->function();
    go_on(make_task(model, options_), &learned, kLearner.windows_after_update);
  }

  Progress search_for(const Budget& budget) override { return solver_->search.improve(budget); }
  PolicyData resumable_policy(bool /*within_round*/) override { return policy(); }

  std::unique_ptr<ValueSolver> solver_;
};

} // namespace

std::unique_ptr<Agent> make_value_agent(const Model& model, const PlanOptions& options,
                                        const PlannerContext& context) {
  return std::make_unique<ValueAgent>(model, options, context);
}

} // namespace gradplan
