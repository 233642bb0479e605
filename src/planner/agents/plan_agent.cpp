#include "compiler/programs/episode.hpp"
#include "planner/agents/agent.hpp"
#include "planner/agents/plan_preview.hpp"
#include "planner/agents/search_placement.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/execution/executor.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/batch_size.hpp"
#include "planner/search/plan_steps.hpp"
#include "planner/search/widening.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <set>

namespace gradplan {
namespace {

/// All that depends on the non-fluents.
struct PlanSolver {
  PlanSolver(std::shared_ptr<const Task> shared, const PlanOptions& options)
      : shared_task(std::move(shared)), task(*shared_task), setup(task, options),
        executor(task, stream_seed(options.execution.seed, Stream::Choices)) {}

  /// With as many plans as the device and the options' time afford.
  PlanSolver(std::shared_ptr<const Task> shared, const PlanOptions& options, const PlannerContext& context,
             StartGpu start_gpu = {})
      : PlanSolver(std::move(shared), options) {
    const OpenBackend open = widen_batch(task, setup, context.open);
    SearchPlacement placement{[this](const Setup& sized) { return plan_job(task, sized); },
                              std::move(start_gpu)};
    for (int members = likely_affordable_plans(task, setup, context); !plans || members < setup.members;) {
      plans.reset();
      setup.limit_members(members);
      plans = std::make_unique<PlanSearch>(
          task, setup, context, [&] { return place_search(task, setup, context, open, placement); });
      placement.may_widen = false;
      members = affordable_plans(setup, plans->search().state.first_costs);
    }
  }

  /// Goes on from another search, on its devices.
  PlanSolver(std::shared_ptr<const Task> shared, const PlanOptions& options, PlanSolver& before)
      : PlanSolver(std::move(shared), options) {
    setup.take_batch(before.setup);
    plans = std::make_unique<PlanSearch>(task, setup, *before.plans);
  }

  std::shared_ptr<const Task> shared_task;
  const Task& task;
  Setup setup;
  Executor executor;
  std::unique_ptr<PlanSearch> plans;
};

class PlanAgent final : public Agent {
public:
  PlanAgent(const Model& model, const PlanOptions& options, const PlannerContext& context)
      : Agent(model, options, context) {
    statistics_.compile_seconds = context_.clock.seconds_of([&] {
      std::shared_ptr<const Task> task = first_task();
      adopt(std::make_unique<PlanSolver>(std::move(task), options_, context_, gpu_starter()));
    });
    decision_ = {-1, task().model().initial_state, task().model().default_action};
    if (has_saved_plan()) {
      plan_ = *content_of<StepPlan>(options.start);
      refit_plan();
    }
  }

  [[nodiscard]] bool uses_start() const override {
    return has_saved_plan() || solver_->plans->is_closed_loop();
  }

  Progress improve(const Budget& budget) override {
    if (planned_step_ < 0) {
      begin(0, task().model().initial_state, budget);
    }
    const Progress progress = spend(budget);
    if (!setup().is_online() && progress.epochs > 0 && options_.execution.on_warning) {
      warn_of_poor_plan();
    }
    return progress;
  }

  void set_start(int step, std::span<const double> state, const Budget& budget) override {
    check(step, state);
    begin(step, state, budget);
  }

  std::span<const double> act(int step, std::span<const double> state) override {
    check(step, state);
    if (is_planned(step)) {
      if (step == 0 && options_.execution.on_warning && !is_same_state(first_state_, state)) {
        warn_once("the plan was made for another initial state, so it may do poorly from this one; plan "
                  "online to follow the state");
      }
      return execute(step, state);
    }
    const Budget budget =
        setup().is_online() && options_.step_budget ? options_.step_budget(step) : options_.budget;
    check_budget(budget);
    return decide(step, state, budget);
  }

  std::span<const double> act_within(int step, std::span<const double> state, const Budget& budget) override {
    check(step, state);
    return is_planned(step) && budget.epochs == 0 ? execute(step, state) : decide(step, state, budget);
  }

  [[nodiscard]] ExpectedPlan expected_plan() override { return preview_.expect(*solver_->plans, decision_); }

  [[nodiscard]] PolicyData policy() const override {
    if (setup().is_online()) {
      throw Error(Error::Kind::Usage, "an online planner replans at every step, so it has no plan to keep");
    }
    StepPlan plan = plan_.slots.empty() ? no_op_plan(task(), setup().horizon) : plan_;
    store_steps(plan);
    plan.start = first_state_;
    return {setup().horizon, task().keeps_invariants(), std::move(plan), {}};
  }

  [[nodiscard]] const Search& search() const override { return solver_->plans->search(); }
  [[nodiscard]] std::shared_ptr<const Task> shared_task() const override { return solver_->shared_task; }
  [[nodiscard]] const Trainer& trainer() const override { return solver_->plans->trainer(); }

private:
  void adopt(std::shared_ptr<PlanSolver> solver) {
    solver->plans->set_checkpoint_taker(checkpoint_taker());
    preview_.forget_task();
    solver_ = std::move(solver);
    state_.resize(task().dynamics().state_encoding.size() + 1);
  }

  void take_model(const Model& model) override {
    std::unique_ptr<PlanSolver> next;
    with_fallback(
        [&] { next = std::make_unique<PlanSolver>(make_task(model, options_), options_, *solver_); });
    store_steps(plan_);
    if (solver_->plans->belief() != nullptr && !solver_before_update_) {
      solver_before_update_ = solver_;
    }
    adopt(std::move(next));
    if (has_saved_plan() || planned_step_ >= 0) {
      refit_plan();
    }
  }

  void note_forecast() override {
    improved_ = false;
    solver_->plans->forget_scores();
  }

  [[nodiscard]] bool has_saved_plan() const { return content_of<StepPlan>(options_.start) != nullptr; }

  Progress search_for(const Budget& budget) override { return solver_->plans->improve(budget); }

  [[nodiscard]] Outcome outcome() const override {
    Outcome found = Agent::outcome();
    if (const char* method = solver_->plans->policy_method()) {
      found.method = method;
      found.residual = found.status == Status::Converged ? std::optional(0.0) : std::nullopt;
    } else if (search().is_solved() && found.status == Status::Converged) {
      found.method =
          solver_->plans->solution() != nullptr ? solver_->plans->solution()->method : found.method;
      found.residual = 0;
    } else if (const Solution* solution = solver_->plans->solution()) {
      const bool is_optimum = solution->residual && !setup().stochastic && solution->score.is_feasible();
      found.status = found.status == Status::Stalled && is_optimum ? Status::Converged : found.status;
      found.method = solution->method;
      found.residual = found.status == Status::Converged ? solution->residual : std::nullopt;
    } else if (found.status == Status::Converged && setup().actions > 0) {
      found.status = Status::Stalled; // The incumbent has just overtaken the solver's optimum.
    }
    return found;
  }

  void warn_once(const std::string& message) {
    if (warned_.insert(message).second) {
      setup().warn("warning: " + message);
    }
  }

  void warn_of_poor_plan() {
    const std::span<const double> steps = solver_->plans->steps();
    const Solution* solution = solver_->plans->solution();
    bool does_nothing = solution == nullptr || !setup().stochastic || solution->feedback.links.empty();
    for (std::size_t i = 0; i < steps.size() && does_nothing; ++i) {
      const PlanSlot& slot = task().slots()[i % task().slots().size()];
      does_nothing = std::abs(steps[i] - slot.default_value) <= (slot.kind == ValueKind::Real ? 0 : 0.49);
    }
    if (does_nothing && outcome().status != Status::Converged) {
      warn_once("no plan was found that does better than the default actions");
    }
    if (!setup().stochastic && !solver_->plans->played_score().is_feasible()) {
      warn_once("no plan was found that keeps all the constraints");
    }
  }

  void rebuild(const PlanOptions& options) override {
    resume_in(std::make_shared<PlanSolver>(solver_->shared_task, options, context_));
  }

  void resume_in(std::shared_ptr<PlanSolver> next) {
    next->plans->resume(*solver_->plans);
    adopt(std::move(next));
  }

  std::function<PreparedSearch()> preparer(const PlanOptions& options) override {
    return [this, options, model = with_own_series(model_), &context = context_]() -> PreparedSearch {
      const auto next = std::make_shared<PlanSolver>(make_task(model, options), options, context);
      return {next->plans->search(), [this, options, model, next] {
                resume_in(is_outdated(model)
                              ? std::make_shared<PlanSolver>(make_task(model_, options), options, *next)
                              : next);
              }};
    };
  }

  PolicyData resumable_policy(bool within_round) override {
    PlanPopulation& population = solver_->plans->population();
    const Leader leader = population.leader();
    PolicyData data = policy();
    auto& plan = std::get<StepPlan>(data.content);
    if (within_round && leader.beats_incumbent && solver_->plans->solution() == nullptr) {
      std::ranges::copy(population.policy(leader.member),
                        plan.parameters.begin() + planned_step_ * std::ssize(plan.slots));
    }
    if (planned_step_ == 0) {
      data.optimizer = population.optimizer_state(leader.member);
    }
    return data;
  }

  /// Compilation does not count towards a deadline.
  double budget_clock() { return context_.clock.now() - search().state.late_compile_seconds; }

  [[nodiscard]] bool is_planned(int step) const {
    return !setup().is_online() && improved_ && step >= planned_step_;
  }

  void check(int step, std::span<const double> state) const {
    if (!observes()) {
      check_values(task().model(), task().dynamics().state_encoding, state, "state");
    }
    if (step < 0 || (step >= setup().horizon && !options_.receding)) {
      throw Error(Error::Kind::Usage, "step " + std::to_string(step) + " is outside the horizon of " +
                                          std::to_string(setup().horizon));
    }
  }

  void refit_plan() {
    if (!setup().is_online()) {
      StepPlan fitted = no_op_plan(task(), setup().horizon);
      fit_plan(task(), plan_, 0, fitted.parameters);
      fitted.feedback = fit_feedback(task(), plan_, 0, setup().horizon);
      plan_ = std::move(fitted);
    }
  }

  /// Writes the search's steps into the whole offline plan.
  void store_steps(StepPlan& plan) const {
    if (!setup().is_online() && planned_step_ >= 0) {
      if (plan.slots.empty()) {
        plan = no_op_plan(task(), setup().horizon);
      }
      std::ranges::copy(solver_->plans->steps(),
                        plan.parameters.begin() + planned_step_ * std::ssize(plan.slots));
      const Solution* solution = solver_->plans->solution();
      plan.feedback.replace_from(planned_step_, setup().horizon,
                                 solution != nullptr ? solution->feedback : Feedback());
    }
  }

  /// Whether the last plans are a good start for this step.
  [[nodiscard]] bool can_warm_start(int step) const {
    if (planned_step_ < 0 || step < planned_step_) {
      return false;
    }
    return !setup().is_online() || (step == planned_step_ && !acted_) || (step > 0 && options_.warm_start);
  }

  void seed_optimizer(const PolicyData& saved) {
    if (saved.optimizer && std::get<StepPlan>(saved.content).slots == plan_.slots) {
      solver_->plans->population().seed_optimizer(*saved.optimizer);
    }
  }

  void observe(Belief& belief, int step, std::span<const double> observation, const Budget& budget) {
    if (solver_before_update_ && step > 0) {
      Belief& before = *solver_before_update_->plans->belief();
      before.observe(step, observation, budget);
      belief.continue_from(before);
    } else {
      belief.observe(step, observation, budget);
    }
    solver_before_update_.reset();
  }

  void begin(int step, std::span<const double> state, const Budget& budget) {
    double preparing = budget.epochs ? 0 : move_between_decisions();
    if (const auto& series = task().model().series; series && options_.receding) {
      series->set_origin(step);
    }
    warn_if_series_end(
        options_.receding ? std::int64_t{step} + setup().look_ahead
                          : std::min<std::int64_t>(std::int64_t{step} + setup().look_ahead, setup().horizon));
    if (step == 0 && !setup().is_online()) {
      first_state_.assign(state.begin(), state.end());
    }
    if (Belief* belief = solver_->plans->belief()) {
      preparing += context_.clock.seconds_of([&] { observe(*belief, step, state, budget); });
    }
    store_steps(plan_);
    const bool is_first = planned_step_ < 0;
    if (can_warm_start(step)) {
      with_fallback([&] { solver_->plans->advance(step, state, budget); });
    } else {
      with_fallback([&] {
        solver_->plans->begin(step, state, budget);
        if (setup().is_online() ? has_saved_plan() && (is_first || step == 0)
                                : has_saved_plan() || !is_first) {
          solver_->plans->seed(plan_);
        }
        if (is_first && step == 0 && has_saved_plan()) {
          seed_optimizer(policy_data(*options_.start));
        }
      });
      statistics_.epochs = setup().is_online() && step == 0 ? 0 : statistics_.epochs;
    }
    solver_->plans->charge(preparing);
    planned_step_ = step;
    acted_ = false;
  }

  std::span<const double> decide(int step, std::span<const double> state, const Budget& budget) {
    const double start = budget_clock();
    const Budget aimed = margin_.aim(budget);
    begin(step, state, budget);
    improve(aimed);
    const std::span<const double> action = execute(step, state);
    margin_.record(aimed, budget_clock() - start);
    if (options_.execution.on_warning && !context_.cancelled &&
        !preview_.warn_if_broken(*solver_->plans, decision_, named_invariants_) &&
        solver_->executor.broken_invariant() < 0) {
      named_invariants_.clear();
    }
    return action;
  }

  std::span<const double> execute(int step, std::span<const double> state) {
    acted_ = true;
    if (!observes()) {
      encode_start(task().dynamics(), state, step, state_);
    }
    std::span<const double> parameters;
    with_fallback([&] { parameters = solver_->plans->act(step, state_); });
    Belief* belief = solver_->plans->belief();
    const std::span<const double> action = belief != nullptr
                                               ? belief->act(solver_->executor, parameters)
                                               : solver_->executor.act(state_, parameters, step);
    warn_of_action(solver_->executor, step);
    decision_.step = step;
    task().dynamics().state_encoding.decode(belief != nullptr ? belief->particle(0) : state_,
                                            decision_.state);
    std::ranges::copy(action, decision_.action.begin());
    return action;
  }

  std::shared_ptr<PlanSolver> solver_;
  /// On a POMDP, until the next observation, which comes of a step with the earlier non-fluents.
  std::shared_ptr<PlanSolver> solver_before_update_;
  /// Offline, the whole plan as it was when the search last began. Online, the one that episodes start from.
  /// With no slots it does nothing, so a search that begins only once never pays for this copy.
  StepPlan plan_;
  /// Offline, the flat state that step 0 was planned for.
  std::vector<double> first_state_;
  std::vector<double> state_;
  PlanPreview::Decision decision_;
  PlanPreview preview_;
  DeadlineMargin margin_;
  std::set<std::string> warned_;
  /// The step that the search's plans start at, or -1, and whether it has been acted on.
  int planned_step_ = -1;
  bool acted_ = false;
};

} // namespace

std::unique_ptr<Agent> make_plan_agent(const Model& model, const PlanOptions& options,
                                       const PlannerContext& context) {
  return std::make_unique<PlanAgent>(model, options, context);
}

} // namespace gradplan
