#include "engine/timing.hpp"
#include "planner/agents/policy_agent.hpp"
#include "planner/agents/search_placement.hpp"
#include "planner/population/network_population.hpp"
#include "planner/search/widening.hpp"

namespace gradplan {
namespace {

/// All that depends on the non-fluents.
struct NetworkSolver {
  /// It takes the devices of `before`, unless that is null.
  NetworkSolver(std::shared_ptr<const Task> shared, const PlanOptions& options, const PlannerContext& context,
                const NetworkSolver* before, StartGpu start_gpu = {})
      : shared_task(std::move(shared)), task(*shared_task), setup(task, options), design(task, setup),
        kernels(make_kernels(context, before, std::move(start_gpu))),
        search(task, setup, context, *kernels.evaluator),
        population(search, design, std::move(kernels.trainer)) {
    search.add<PopulationSearch>(population);
    run_incumbent(nullptr);
  }

  /// Also settles the number of networks, and of their samples.
  Kernels make_kernels(const PlannerContext& context, const NetworkSolver* before, StartGpu start_gpu) {
    if (before != nullptr) {
      setup.members = before->setup.members;
      setup.samples = before->setup.samples;
      return Kernels::like(design.job_for(setup), before->population.trainer(), before->search.evaluator);
    }
    const OpenBackend open = widen_batch(task, setup, context.open, design.job().network->shape.weights());
    const auto job_of = [this](const Setup& sized) { return design.job_for(sized); };
    return place_search(task, setup, context, open, {job_of, std::move(start_gpu)});
  }

  /// With the hyper-parameters of this row of the population.
  [[nodiscard]] PolicyData policy(std::span<const double> parameters, int row) const {
    // Without the state, the host cannot foresee an invariant.
    return {setup.horizon, task.keeps_invariants() && !design.no_op().observes,
            population.network(parameters), population.saved_hyper_parameters(row)};
  }

  [[nodiscard]] PolicyData policy() const {
    return policy(search.incumbent.policy(setup.horizon), population.incumbent_row());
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

  std::shared_ptr<const Task> shared_task;
  const Task& task;
  Setup setup;
  NetworkDesign design;
  Kernels kernels;
  Search search;
  NetworkPopulation population;
  std::unique_ptr<PolicyRunner> runner;
};

class NetworkAgent final : public PolicyAgent {
public:
  NetworkAgent(const Model& model, const PlanOptions& options, const PlannerContext& context)
      : PolicyAgent(model, options, context) {
    statistics_.compile_seconds = context_.clock.seconds_of([&] {
      std::shared_ptr<const Task> task = first_task();
      solver_ = std::make_unique<NetworkSolver>(std::move(task), options_, context_, nullptr, gpu_starter());
    });
    solver_->search.take_checkpoint = checkpoint_taker();
  }

  [[nodiscard]] PlanStatistics statistics() const override {
    PlanStatistics result = Agent::statistics();
    if (const int trained = solver_->population.full_size();
        trained > 0 && trained < result.plans && result.shares.size() == 1) {
      result.plans = result.shares[0].plans = trained;
    }
    return result;
  }

  [[nodiscard]] PolicyData policy() const override { return solver_->policy(); }
  [[nodiscard]] const Search& search() const override { return solver_->search; }
  [[nodiscard]] std::shared_ptr<const Task> shared_task() const override { return solver_->shared_task; }
  [[nodiscard]] const Trainer& trainer() const override { return solver_->population.trainer(); }

private:
  [[nodiscard]] PolicyRunner& runner() override { return *solver_->runner; }
  void run_latest() override { solver_->run_incumbent(solver_->runner.get()); }

  /// Replaces the solver by one that starts from its incumbent, and perhaps from its members too.
  void go_on(std::shared_ptr<const Task> task, PlanOptions options, const NetworkSolver* devices,
             bool keeps_members = false) {
    // Copies of the no-op would never learn, since its hidden layers get no gradient.
    if (solver_->population.incumbent_is_trained()) {
      options.start = std::make_shared<Policy>(make_policy(model_, policy()));
    }
    auto next = std::make_unique<NetworkSolver>(std::move(task), options, context_, devices);
    if (keeps_members) {
      next->population.take_in(solver_->population);
    }
    next->runner->continue_from(*solver_->runner);
    next->search.state.rollout_steps = search().state.rollout_steps;
    next->search.state.evaluated_steps = search().state.evaluated_steps;
    next->search.take_checkpoint = checkpoint_taker();
    solver_ = std::move(next);
  }

  void take_model(const Model& model) override {
    with_fallback([&] { go_on(make_task(model, options_), options_, solver_.get()); });
  }

  void note_forecast() override { has_forecast_ = true; }

  Progress search_for(const Budget& budget) override {
    // The first step's inputs are part of a job.
    if (std::exchange(has_forecast_, false)) {
      go_on(solver_->shared_task, options_, solver_.get());
    }
    return solver_->search.improve(budget);
  }

  void rebuild(const PlanOptions& options) override { go_on(solver_->shared_task, options, nullptr); }

  std::function<PreparedSearch()> preparer(const PlanOptions& options) override {
    PlanOptions silent = options;
    silent.execution.on_warning = nullptr; // They have been given, and this is not the user's thread.
    return [this, options, silent, model = with_own_series(model_), &context = context_]() -> PreparedSearch {
      const auto next = std::make_shared<NetworkSolver>(make_task(model, silent), silent, context, nullptr);
      // Only its devices are used again, so it need not be cleared.
      Trainer& trainer = next->population.trainer();
      next->search.state.first_costs.epoch =
          epoch_seconds(trainer, next->search.start, quick_timer(trainer.job(), context.clock)) /
          next->setup.members / next->setup.look_ahead;
      return {next->search, [this, options, model, next] {
                go_on(is_outdated(model) ? make_task(model_, options) : next->shared_task, options,
                      next.get(), true);
              }};
    };
  }

  PolicyData resumable_policy(bool within_round) override {
    NetworkPopulation& population = solver_->population;
    const Leader leader = within_round ? population.leader() : Leader();
    const int row = leader.beats_incumbent ? leader.member : population.incumbent_row();
    PolicyData data = leader.beats_incumbent ? solver_->policy(population.policy(row), row) : policy();
    data.optimizer = population.optimizer_state(row);
    return data;
  }

  std::unique_ptr<NetworkSolver> solver_;
  bool has_forecast_ = false;
};

} // namespace

std::unique_ptr<Agent> make_network_agent(const Model& model, const PlanOptions& options,
                                          const PlannerContext& context) {
  return std::make_unique<NetworkAgent>(model, options, context);
}

} // namespace gradplan
