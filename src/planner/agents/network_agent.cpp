#include "planner/agents/network_agent.hpp"

#include "placement/placement.hpp"
#include "planner/policy/policy_runner.hpp"
#include "planner/population/network_population.hpp"
#include "planner/population/training_jobs.hpp"

namespace gradplan {
namespace {

class NetworkAgent final : public Agent {
public:
  NetworkAgent(const Model& model, const PlanOptions& options, const PlannerContext& context)
      : context_(context), task_(checked_model(model), !options.ignore_invariants, true),
        setup_(task_, options), design_(task_, setup_),
        kernels_(place(placement_job(task_, setup_, design_.job()), context.open, context.clock)),
        search_(task_, setup_, context_, *kernels_.evaluator),
        population_(search_, design_, std::move(kernels_.trainer)) {
    search_.add<PopulationSearch>(population_);
    run_incumbent();
    statistics_ = {devices().backend.kind, setup_.members, setup_.samples, 0, context.clock.now() - start_};
    statistics_.shares = population_.trainer().shares();
  }

  Progress improve(const Budget& budget) override {
    const Progress progress = search_.improve(budget);
    statistics_.epochs += progress.epochs;
    statistics_.optimize_seconds += progress.seconds;
    statistics_.rollout_steps = search_.state.rollout_steps;
    improved_ = true;
    if (progress.epochs > 0) {
      run_incumbent();
    }
    return progress;
  }

  std::span<const double> act(int step, std::span<const double> input) override {
    if (!improved_) {
      improve(setup_.options.budget);
    }
    return runner_->act(step, input);
  }

  void continue_from(const Agent& before) override {
    runner_->continue_from(*dynamic_cast<const NetworkAgent&>(before).runner_);
  }

  [[nodiscard]] PolicyData policy() const override {
    // Without the state, the host cannot foresee an invariant.
    return {setup_.horizon, task_.keeps_invariants() && !observes(), population_.incumbent(),
            population_.incumbent_hyper_parameters()};
  }

  [[nodiscard]] PlanStatistics statistics() const override { return statistics_; }
  [[nodiscard]] const Task& task() const override { return task_; }
  [[nodiscard]] const Setup& setup() const override { return setup_; }
  [[nodiscard]] const Devices& devices() const override { return population_.trainer().devices(); }
  [[nodiscard]] bool observes() const override { return design_.idle().observes; }

private:
  void run_incumbent() {
    auto runner = std::make_unique<PolicyRunner>(task_, std::make_shared<const PolicyData>(policy()),
                                                 stream_seed(setup_.options.execution.seed, Stream::Choices));
    if (runner_) {
      runner->continue_from(*runner_);
    }
    runner_ = std::move(runner);
  }

  PlannerContext context_;
  double start_ = context_.clock.now();
  Task task_;
  Setup setup_;
  NetworkDesign design_;
  Kernels kernels_;
  Search search_;
  NetworkPopulation population_;
  std::unique_ptr<PolicyRunner> runner_;
  PlanStatistics statistics_;
  bool improved_ = false;
};

} // namespace

std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context) {
  return std::make_unique<NetworkAgent>(model, options, context);
}

} // namespace gradplan
