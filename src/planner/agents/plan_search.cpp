#include "planner/agents/plan_search.hpp"

#include "compiler/programs/episode.hpp"
#include "planner/agents/look_ahead.hpp"
#include "planner/closed_loop/graph_plans.hpp"
#include "planner/hindsight/hindsight.hpp"
#include "planner/local_search/local_search.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/population/training_jobs.hpp"
#include "planner/search/host_backend.hpp"
#include "planner/search/plan_steps.hpp"
#include "planner/solvers/solver_search.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gradplan {

PlanSearch::PlanSearch(const Task& task, const Setup& setup, const PlannerContext& context, Kernels kernels,
                       const PlanSearch* before)
    : task_(task), setup_(setup), evaluator_(std::move(kernels.evaluator)),
      search_(task, setup, context, *evaluator_), population_(search_, std::move(kernels.trainer)),
      solutions_(search_), no_op_step_(task.slots().size()) {
  fill_no_op(task, no_op_step_);
  add_methods(before);
  // A new incumbent is all zeros, and takes no memory until it is written.
  if (std::ranges::any_of(no_op_step_, [](double value) { return value != 0 || std::signbit(value); })) {
    reset_incumbent();
  }
  // So that no online decision stops to allocate, and none with a deadline to compile.
  if (setup.is_online() && setup.actions > 0) {
    if (setup.options.budget.seconds || setup.options.receding) {
      population_.prepare_multipliers();
    }
    search_.reserve();
  }
}

PlanSearch::PlanSearch(const Task& task, const Setup& setup, const PlannerContext& context,
                       const std::function<Kernels()>& place)
    : PlanSearch(task, setup, context, place(), nullptr) {
  const Budget& budget = setup.options.budget;
  if ((budget.seconds || (setup.is_online() && !budget.epochs)) && setup.actions > 0) {
    measure_costs();
  } else if (setup.can_widen() && named_device(setup.options.execution) == DeviceKind::Gpu &&
             !trainer().backend().device->is_packed()) {
    // Only to tell whether a search should move here. With no budget, a first round runs whatever it costs.
    measure_costs();
    search_.state.costs = {};
  }
  // Plans are drawn now, outside the budget, unless not even one epoch will fit it.
  population_.reset(
      !setup.is_online() && budget.seconds &&
      Pacer(setup, context, budget, search_.state.costs, search_.start.horizon, false).fits_no_round());
}

PlanSearch::PlanSearch(const Task& task, const Setup& setup, PlanSearch& before)
    : PlanSearch(task, setup, before.search_.context,
                 Kernels::like(plan_job(task, setup, before.population_.has_multipliers()), before.trainer(),
                               *before.evaluator_),
                 &before) {
  search_.state = before.search_.state;
  continue_episode(before);

  StepPlan best = no_op_plan(before.task_, setup.look_ahead);
  std::ranges::copy(before.search_.incumbent.policy(setup.look_ahead), best.parameters.begin());
  fit_plan(task, best, 0, search_.incumbent.overwrite());
  const bool has_same_slots =
      std::ranges::equal(task.slots(), before.task_.slots(), {}, &PlanSlot::slot, &PlanSlot::slot);
  if (setup.members == before.setup_.members &&
      trainer().job().step_slots() == before.trainer().job().step_slots() && has_same_slots) {
    population_.take_over(before.population_);
  } else {
    population_.reset();
    population_.seed(search_.incumbent.policy(setup.look_ahead));
  }
  copy_start(task.dynamics(), before.search_.start.state, search_.state.step, search_.start.state);
  search_.start.horizon = before.search_.start.horizon;
  if (const Solution* solution = before.solutions_.winner(); solution != nullptr && has_same_slots) {
    solutions_.set(*solution);
    solutions_.forget_scores();
  }
}

void PlanSearch::add_host_methods() {
  if (!setup_.is_online()) {
    if (std::unique_ptr<Method> graph = make_graph_plans(search_, population_, host_)) {
      search_.add(std::move(graph));
    }
    return;
  }
  if (setup_.has_belief) {
    belief_ = std::make_unique<Belief>(task_, setup_, host_, search_.context.clock);
    search_.start.particles.assign(belief_->particles().begin(), belief_->particles().end());
  }
  if (std::unique_ptr<ClosedLoop> closed_loop = ClosedLoop::make(search_, host_)) {
    closed_loop_ = closed_loop.get();
    search_.add(std::move(closed_loop));
  }
}

/// In the order of their turns.
void PlanSearch::add_methods(const PlanSearch* before) {
  if (setup_.is_hindsight()) {
    search_.add<Hindsight>(population_);
    return;
  }
  if (setup_.is_online() || setup_.chooses_method()) {
    host_ = before != nullptr ? before->host_ : host_backend(search_);
    try {
      add_host_methods();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Resource || trainer().backend().kind != DeviceKind::Gpu) {
        throw;
      }
      host_.kind = DeviceKind::Reference; // A GPU must serve a machine that has no compiler for its CPU.
      host_.f64 = true;
      add_host_methods();
    }
  }
  search_.add<PopulationSearch>(population_);
  search_.add<SolverSearch>(population_, solutions_);
  search_.add<LocalSearch>(population_);
}

void PlanSearch::continue_episode(const PlanSearch& before) {
  if (belief_) {
    belief_->continue_from(*before.belief_);
    search_.start.particles.assign(belief_->particles().begin(), belief_->particles().end());
    ++search_.start.belief;
  }
  if (closed_loop_ != nullptr && before.closed_loop_ != nullptr) {
    closed_loop_->continue_from(*before.closed_loop_);
  }
}

void PlanSearch::resume(PlanSearch& before) {
  const Costs costs = search_.state.first_costs;
  search_.state = before.search_.state;
  search_.state.costs = search_.state.first_costs = costs;
  search_.start = before.search_.start;
  warm_ = before.warm_;
  continue_episode(before);
  search_.incumbent.set(before.search_.incumbent.policy(setup_.look_ahead), before.search_.incumbent.score());
  if (const Solution* solution = before.solutions_.winner()) {
    solutions_.set(*solution);
  }
  if (search_.state.has_begun) {
    // A GPU is left only when it has failed.
    if (before.trainer().backend().kind != DeviceKind::Gpu) {
      population_.take_in(before.population_);
    }
    // Many copies of one plan would waste a wider population, but a decision has too few rounds to spread
    // one.
    const std::span<const double> best =
        setup_.stochastic ? search_.incumbent.policy(search_.start.horizon) : steps();
    setup_.members > before.setup_.members && !setup_.is_online() ? population_.adopt(best)
                                                                  : population_.seed(best);
  }
}

/// Over a few steps, so that even the first deadline is kept. No rate is set yet, so no plan moves.
void PlanSearch::measure_costs() {
  constexpr double kLongEnough = 2e-4;
  const Clock& clock = search_.context.clock;
  Trainer& trainer = population_.trainer();
  Costs& costs = search_.state.costs;
  Start probe = search_.start;
  const auto timed = [&](const auto& work) {
    return std::min(clock.seconds_of(work), clock.seconds_of(work)) / probe.horizon / setup_.members;
  };
  probe.horizon = 0;
  while (costs.epoch * probe.horizon * setup_.members < kLongEnough && probe.horizon < setup_.look_ahead) {
    probe.horizon = std::min(std::max(4 * probe.horizon, 2), setup_.look_ahead);
    costs.epoch = timed([&] { trainer.train({probe, setup_.members, 0, 1}); });
  }
  if (const int samples = shape_round(setup_, {}, 1).evaluation_samples; samples > 0) {
    costs.evaluation =
        timed([&] { trainer.evaluate(*evaluator_, {probe, setup_.members, samples}); }) / samples;
  }
  search_.state.first_costs = costs;
  trainer.clear();
}

void PlanSearch::reset_incumbent() {
  fill_no_op(task_, search_.incumbent.overwrite());
}

void PlanSearch::set_start(int step, std::span<const double> state) {
  search_.state.step = step;
  ++search_.state.epoch;
  if (belief_) {
    std::ranges::copy(belief_->particles(), search_.start.particles.begin());
    std::ranges::copy(belief_->particle(0), search_.start.state.begin());
    ++search_.start.belief;
  } else {
    encode_start(task_.dynamics(), state, step, search_.start.state);
  }
  search_.start.horizon =
      setup_.options.receding ? setup_.look_ahead : std::clamp(setup_.horizon - step, 1, setup_.look_ahead);
}

void PlanSearch::fit_horizon(const Budget& budget) {
  search_.start.horizon =
      std::min(search_.start.horizon, affordable_horizon(setup_, budget, search_.state.first_costs));
}

void PlanSearch::begin(int step, std::span<const double> state, const Budget& budget) {
  preparation_seconds_ = search_.context.clock.seconds_of([&] {
    warm_ = false;
    solutions_.clear();
    search_.state.method = "start";
    set_start(step, state);
    if (std::exchange(search_.state.has_begun, true)) {
      population_.reset();
      reset_incumbent();
    }
    fit_horizon(budget);
  });
}

void PlanSearch::seed(const StepPlan& plan) {
  preparation_seconds_ += search_.context.clock.seconds_of([&] {
    const std::span<double> steps = search_.incumbent.overwrite();
    fit_plan(task_, plan, search_.state.step, steps);
    if (const Feedback feedback = fit_feedback(task_, plan, search_.state.step, setup_.look_ahead);
        !feedback.links.empty()) {
      solutions_.set({{steps.begin(), steps.end()}, feedback, "start", {}, false, {}});
    }
    clamp_steps(task_, steps);
    population_.seed(steps);
  });
}

void PlanSearch::forget_scores() {
  search_.incumbent.forget_scores();
  solutions_.forget_scores();
}

void PlanSearch::load_all_kernels() {
  if (setup_.actions > 0) {
    population_.prepare_multipliers();
  }
  if (setup_.uses_solvers() && QuasiNewton::suits(search_)) {
    QuasiNewton(search_, population_, solutions_).load();
  }
}

void PlanSearch::advance(int step, std::span<const double> state, const Budget& budget) {
  preparation_seconds_ = search_.context.clock.seconds_of([&] {
    warm_ = setup_.is_online();
    for (int shifts = std::min(step - search_.state.step, search_.start.horizon); shifts > 0; --shifts) {
      population_.shift();
      search_.incumbent.shift(search_.start.horizon);
      solutions_.shift(search_.start.horizon);
    }
    forget_scores();
    set_start(step, state);
    fit_horizon(budget);
  });
}

std::span<const double> PlanSearch::steps() const {
  const std::span<const double> incumbent = search_.incumbent.policy(search_.start.horizon);
  return solution() != nullptr ? std::span(solution()->steps).first(incumbent.size()) : incumbent;
}

Score PlanSearch::played_score() {
  if (solution() != nullptr) {
    return solution()->score;
  }
  const Score& claimed = search_.incumbent.score();
  return claimed.is_feasible() ? claimed : solutions_.player().play(search_.start, steps(), Feedback());
}

/// Often no reward sees the last action, and then it should do nothing.
void PlanSearch::end_with_no_op() {
  search_.incumbent.end_with_if_equal(no_op_step_, {.start = search_.start,
                                                    .samples = search_.last_round().comparison_samples,
                                                    .noise = search_.state.noise});
}

Progress PlanSearch::improve(const Budget& budget) {
  const Progress progress = search_.improve(budget, warm_, std::exchange(preparation_seconds_, 0));
  const bool is_final =
      !setup_.is_online() || (!setup_.options.receding && search_.state.step + 1 == setup_.horizon);
  if (is_final && progress.epochs > 0 && solution() == nullptr && !setup_.is_hindsight() &&
      !search_.context.cancelled) {
    end_with_no_op();
  }
  return progress;
}

} // namespace gradplan
