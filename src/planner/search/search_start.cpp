// Where a search starts: its kernels, its state and its first plans. The rounds are in search.cpp.

#include "compiler/programs/episode.hpp"
#include "planner/policy/policy_data.hpp"
#include "planner/search/search.hpp"
#include "runtime/clock.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

std::unique_ptr<Trainer> make_trainer(const Task& task, const Setup& setup, const Backend& backend,
                                      bool multipliers) {
  TrainingOptions training = setup.training;
  training.penalties = multipliers;
  return std::make_unique<Trainer>(backend, task.training(training).program,
                                   setup.job(task, multipliers ? task.multipliers() : 0));
}

/// A device hands out again the kernels that are still held, so the same source is not compiled twice.
Kernels kernels_like(const Task& task, const Setup& setup, const Kernels& before, bool multipliers) {
  Kernels kernels{
      before.backend, make_trainer(task, setup, before.backend, multipliers && task.multipliers() > 0),
      std::make_unique<Judge>(task, before.judge->rollouts().backend(), setup.options.objective,
                              stream_seed(setup.options.execution.seed, Stream::Judging), setup.plans)};
  load_kernels(kernels);
  return kernels;
}

} // namespace

Search::Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled, Kernels kernels)
    : task_(task), setup_(setup), cancelled_(cancelled),
      random_(stream_seed(setup.options.execution.seed, Stream::Choices)), kernels_(std::move(kernels)),
      population_(task, setup, std::move(kernels_.trainer), random_), champion_(task, setup, *kernels_.judge),
      look_ahead_(task, setup, *kernels_.judge),
      outlook_{encode_start(task.dynamics(), task.model().initial_state), setup.look_ahead,
               task.model().discount},
      steps_(task.slots().size() * setup.look_ahead), scores_(setup.plans), order_(setup.plans) {
  if (setup.is_online() && !task.slots().empty()) {
    prepare_decisions();
  }
}

Search::Search(const Task& task, const Setup& setup, const std::atomic<bool>& cancelled,
               const OpenBackend& open)
    : Search(task, setup, cancelled, place_kernels(task, setup, open)) {
  const Budget& budget = setup.options.budget;
  if ((budget.seconds || (setup.is_online() && !budget.epochs)) && !task.slots().empty()) {
    measure_costs();
  }
  population_.reset(outlook_);
}

Search::Search(const Task& task, const Setup& setup, Search& before)
    : Search(task, setup, before.cancelled_,
             kernels_like(task, setup, before.kernels_, before.population_.has_multipliers())) {
  random_ = before.random_;
  kernels_.judge->take_over(*before.kernels_.judge);
  look_ahead_.take_over(before.look_ahead_);
  step_ = before.step_;
  begun_ = before.begun_;
  epoch_ = before.epoch_;
  costs_ = before.costs_;
  first_costs_ = before.first_costs_;
  climbing_ = before.climbing_;
  climbing_credit_ = before.climbing_credit_;
  late_compile_seconds_ = before.late_compile_seconds_;
  nan_reported_ = before.nan_reported_;
  haste_reported_ = before.haste_reported_;

  StepPlan best = no_op_plan(before.task_, setup.look_ahead);
  std::ranges::copy(before.champion_.steps(setup.look_ahead), best.parameters.begin());
  fit_plan(task, best, 0, steps_);
  champion_.adopt(steps_);
  if (has_shape_of(before)) {
    population_.take_over(before.population_);
  } else {
    population_.reset(outlook_);
    population_.seed(steps_);
  }
  outlook_.state = before.outlook_.state;
  outlook_.horizon = before.outlook_.horizon;
}

bool Search::has_shape_of(Search& other) {
  return setup_.plans == other.setup_.plans &&
         population_.trainer().step_slots() == other.population_.trainer().step_slots() &&
         std::ranges::equal(task_.slots(), other.task_.slots(), {}, &PlanSlot::slot, &PlanSlot::slot);
}

/// So that no decision stops to allocate, and none with a deadline to compile.
void Search::prepare_decisions() {
  const Budget& budget = setup_.options.budget;
  if (task_.multipliers() > 0 && !population_.has_multipliers() &&
      (budget.seconds || setup_.options.receding)) {
    prepare_multipliers();
  }
  const RoundShape round = largest_round(task_, setup_, budget);
  if (round.judged_samples == 0) {
    return;
  }
  kernels_.judge->reserve(setup_.plans, round.judged_samples);
  kernels_.judge->reserve(kContestants, round.contest_samples);
  if (!budget.epochs) {
    kernels_.judge->reserve(round.climbers, round.move_samples);
    climber_.emplace(task_, *kernels_.judge, round.climbers, setup_.look_ahead, random_);
  }
}

void Search::prepare_multipliers() {
  std::unique_ptr<Trainer> trainer = make_trainer(task_, setup_, kernels_.backend, true);
  trainer->load();
  constrained_trainer_ = std::move(trainer);
}

/// Over a few steps, so that even the first deadline is kept. No rate is set yet, so no plan moves.
void Search::measure_costs() {
  constexpr double kLongEnough = 2e-4;
  const RoundShape round = shape_round(task_, setup_, {}, 1, 0);
  Outlook probe = outlook_;
  const auto timed = [&](const auto& work) {
    return std::min(seconds_of(work), seconds_of(work)) / probe.horizon;
  };
  for (int steps = 2; costs_.epoch * probe.horizon < kLongEnough || steps == 2; steps *= 4) {
    probe.horizon = std::min(steps, setup_.look_ahead);
    costs_.epoch = timed([&] { population_.trainer().run(probe.state, probe.horizon, 0, 1); });
    if (probe.horizon == setup_.look_ahead) {
      break;
    }
  }
  if (round.judged_samples > 0) {
    costs_.judging = timed([&] { population_.score(*kernels_.judge, probe, round.judged_samples); }) /
                     setup_.plans / round.judged_samples;
  }
  first_costs_ = costs_;
  population_.trainer().clear();
}

void Search::look_from(int step, std::span<const double> state) {
  step_ = step;
  encode_start(task_.dynamics(), state, outlook_.state);
  outlook_.horizon =
      setup_.options.receding ? setup_.look_ahead : std::clamp(setup_.horizon - step, 1, setup_.look_ahead);
  ++epoch_;
}

void Search::begin(int step, std::span<const double> state, const Budget& budget) {
  preparation_seconds_ = seconds_of([&] {
    warm_ = false;
    look_from(step, state);
    if (std::exchange(begun_, true)) {
      look_ahead_.reset();
      population_.reset(outlook_);
      champion_.reset();
    }
    outlook_.horizon = std::min(outlook_.horizon, affordable_horizon(setup_, budget, first_costs_));
  });
}

void Search::seed(const StepPlan& plan) {
  preparation_seconds_ += seconds_of([&] {
    fit_plan(task_, plan, step_, steps_);
    champion_.adopt(steps_);
    population_.seed(steps_);
  });
}

void Search::advance(int step, std::span<const double> state, const Budget& budget) {
  preparation_seconds_ = seconds_of([&] {
    warm_ = setup_.is_online();
    for (int shifts = std::min(step - step_, outlook_.horizon); shifts > 0; --shifts) {
      population_.shift(outlook_.horizon);
      champion_.shift(outlook_.horizon);
    }
    champion_.forget_scores();
    look_from(step, state);
    outlook_.horizon = std::min(outlook_.horizon, affordable_horizon(setup_, budget, first_costs_));
    if (!cancelled_) {
      outlook_.horizon = look_ahead_.choose(outlook_, steps());
    }
  });
}

} // namespace gradplan
