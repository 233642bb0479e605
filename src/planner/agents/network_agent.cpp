#include "placement/placement.hpp"
#include "planner/agents/agent.hpp"
#include "planner/policy/policy_runner.hpp"
#include "planner/population/network_population.hpp"
#include "planner/population/training_jobs.hpp"

namespace gradplan {
namespace {

/// All that depends on the non-fluents.
struct NetworkSolver {
  /// It takes the devices of `before`, unless that is null.
  NetworkSolver(const Model& problem, const PlanOptions& options, const PlannerContext& context,
                const NetworkSolver* before)
      : model(problem), task(checked_model(model), !options.ignore_invariants, true), setup(task, options),
        design(task, setup),
        kernels(before != nullptr
                    ? Kernels::like(design.job(), before->population.trainer(), before->search.evaluator)
                    : place(placement_job(task, setup, design.job()), context.open, context.clock)),
        search(task, setup, context, *kernels.evaluator),
        population(search, design, std::move(kernels.trainer)) {
    search.add<PopulationSearch>(population);
    run_incumbent(before != nullptr ? before->runner.get() : nullptr);
  }

  [[nodiscard]] PolicyData policy() const {
    // Without the state, the host cannot foresee an invariant.
    return {setup.horizon, task.keeps_invariants() && !design.no_op().observes, population.incumbent(),
            population.incumbent_hyper_parameters()};
  }

  /// Acts by the incumbent from now on, in the episode that `last` was playing.
  void run_incumbent(const PolicyRunner* last) {
    auto next = std::make_unique<PolicyRunner>(task, std::make_shared<const PolicyData>(policy()),
                                               stream_seed(setup.options.execution.seed, Stream::Choices));
    if (last != nullptr) {
      next->continue_from(*last);
    }
    runner = std::move(next);
  }

  Model model;
  Task task;
  Setup setup;
  NetworkDesign design;
  Kernels kernels;
  Search search;
  NetworkPopulation population;
  std::unique_ptr<PolicyRunner> runner;
};

class NetworkAgent final : public Agent {
public:
  NetworkAgent(const Model& model, const PlanOptions& options, const PlannerContext& context)
      : Agent(options, context) {
    statistics_.compile_seconds = context_.clock.seconds_of(
        [&] { solver_ = std::make_unique<NetworkSolver>(model, options, context_, nullptr); });
  }

  Progress improve(const Budget& budget) override {
    const Progress progress = count(solver_->search.improve(budget));
    if (progress.epochs > 0) {
      solver_->run_incumbent(solver_->runner.get());
    }
    return progress;
  }

  std::span<const double> act(int step, std::span<const double> input) override {
    if (!improved_) {
      improve(options_.budget);
    }
    return solver_->runner->act(step, input);
  }

  void update(const Model& model) override {
    statistics_.compile_seconds += context_.clock.seconds_of([&] {
      PlanOptions options = options_;
      options.start = std::make_shared<Policy>(make_policy(solver_->model, policy()));
      auto next = std::make_unique<NetworkSolver>(model, options, context_, solver_.get());
      next->search.state.rollout_steps = search().state.rollout_steps;
      solver_ = std::move(next);
    });
    improved_ = false;
  }

  [[nodiscard]] PolicyData policy() const override { return solver_->policy(); }
  [[nodiscard]] const Search& search() const override { return solver_->search; }
  [[nodiscard]] const Trainer& trainer() const override { return solver_->population.trainer(); }

private:
  std::unique_ptr<NetworkSolver> solver_;
};

} // namespace

std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context) {
  return std::make_unique<NetworkAgent>(model, options, context);
}

} // namespace gradplan
