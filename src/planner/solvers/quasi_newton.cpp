#include "planner/solvers/quasi_newton.hpp"

#include "planner/search/plan_steps.hpp"
#include "solver/lbfgs.hpp"

#include <algorithm>

namespace gradplan {

bool QuasiNewton::suits(const Search& search) {
  const Setup& setup = search.setup;
  const auto is_real = [](const PlanSlot& slot) { return slot.kind == ValueKind::Real; };
  return !setup.stochastic && !setup.is_online() && setup.plan_size() <= kQuasiNewton.most_parameters &&
         std::ranges::all_of(search.task.slots(), is_real);
}

QuasiNewton::QuasiNewton(Search& search, PlanPopulation& population, Solutions& solutions)
    : search_(search), population_(population), solutions_(solutions), backend_(search.evaluator.backend()) {
  backend_.f64 = true;
}

QuasiNewton::~QuasiNewton() = default;

void QuasiNewton::begin() {
  descents_.clear();
  started_from_ = {};
  offered_ = kInfinity;
}

double QuasiNewton::load() {
  const Setup& setup = search_.setup;
  const double most = backend_.kind == DeviceKind::Gpu ? kQuasiNewton.gpu_starts : kQuasiNewton.cpu_starts;
  const int starts =
      static_cast<int>(std::clamp(kQuasiNewton.parameters_of_starts / setup.plan_size(), 1.0, most));
  const double seconds = search_.context.clock.seconds_of([&] {
    is_smooth_ = search_.task.training({}).places.empty();
    Rollouts& rollouts = rollouts_.emplace(backend_, search_.task.exact_step(), setup.actions,
                                           RolloutOptions{starts, setup.look_ahead});
    rollouts.load();
    plans_ =
        TiledArray(backend_, starts, kernel::kPlanHeader + std::int64_t{setup.actions} * setup.look_ahead,
                   rollouts.plan().lanes());
  });
  search_.state.late_compile_seconds += seconds;
  return seconds;
}

void QuasiNewton::start(std::span<const double> steps) {
  const std::vector<PlanSlot>& slots = search_.task.slots();
  const auto of_slots = [&](const auto& part) {
    return Eigen::VectorXd::NullaryExpr(
               std::ssize(steps), [&](Eigen::Index i) { return std::invoke(part, slots[i % slots.size()]); })
        .eval();
  };
  descents_.emplace_back(Eigen::VectorXd::Map(steps.data(), std::ssize(steps)), of_slots(&PlanSlot::lower),
                         of_slots(&PlanSlot::upper), of_slots(&PlanSlot::range));
}

void QuasiNewton::evaluate() {
  const Start& start = search_.start;
  const int width = search_.setup.actions;
  const int count = static_cast<int>(descents_.size());
  for (int row = 0; row < count; ++row) {
    const Eigen::VectorXd& trial = descents_[row].trial();
    plans_.write(row, kernel::kPlanHeader, std::span(trial.data(), trial.size()));
  }
  Rollouts& rollouts = rollouts_.value(); // NOLINT(bugprone-unchecked-optional-access): `load` comes first.
  rollouts.run({.start = start.state,
                .actions = &plans_,
                .step_slots = width,
                .count = count,
                .horizon = start.horizon,
                .discount = start.discount});
  search_.state.rollout_steps += std::int64_t{count} * start.horizon;
  Eigen::VectorXd gradient(Eigen::Index{width} * start.horizon);
  for (int row = count - 1; row >= 0; --row) {
    for (int step = 0; step < start.horizon; ++step) {
      rollouts.read_action_gradient(row, 0, step,
                                    std::span(gradient.data() + Eigen::Index{step} * width, width));
    }
    const bool is_feasible =
        rollouts.total(row, 0, kernel::Illegal) == 0 && rollouts.total(row, 0, kernel::Broken) == 0;
    if (!descents_[row].tell(is_feasible ? -rollouts.total(row, 0, kernel::Reward) : kInfinity, -gradient)) {
      ended_.push_back(std::move(descents_[row]));
      descents_.erase(descents_.begin() + row);
    }
  }
}

void QuasiNewton::offer(const Lbfgs& descent, Pacer& pacer) {
  if (!(descent.cost() < offered_) && !descent.residual()) {
    return;
  }
  const Score before = solutions_.best() != nullptr ? solutions_.best()->score : Score();
  offered_ = std::min(offered_, descent.cost());
  Solution solution{std::vector<double>(search_.task.slots().size() * search_.setup.look_ahead),
                    {},
                    "l-bfgs",
                    is_smooth_ ? descent.residual() : std::nullopt,
                    false,
                    {}};
  std::ranges::copy(descent.best(), solution.steps.begin());
  if (solutions_.offer(solution) && is_worthwhile(solution.score, before)) {
    // Otherwise the population would go on gaining on its own incumbent, and never stall.
    search_.incumbent.add_challenger(std::span(descent.best().data(), descent.best().size()));
    search_.compare(pacer, solution.method);
  }
}

void QuasiNewton::improve(Pacer& pacer) {
  const double round = pacer.seconds() - turn_ended_at_;
  const Score incumbent = search_.incumbent.executed_score();
  const bool is_due = rollouts_ || pacer.is_stalling() || pacer.seconds() > kQuasiNewton.least_seconds;
  if (descents_.empty() && is_due && incumbent.is_feasible() && is_worthwhile(incumbent, started_from_) &&
      solutions_.may_be_beaten() && pacer.has_spare_time()) {
    if (!rollouts_) {
      pacer.exclude(load());
    }
    started_from_ = incumbent;
    start(search_.incumbent.policy(search_.start.horizon));
    while (std::ssize(descents_) < plans_.rows()) {
      start(population_.policy(search_.state.random.below(population_.size())));
    }
  }
  const double share =
      solutions_.may_be_beaten() && offered_ < kInfinity ? kSolvers.trailing_share : kSolvers.leading_share;
  const double end = pacer.seconds() + round * share / (1 - share);
  for (int turn = 0; !descents_.empty() && pacer.has_spare_time() && (turn == 0 || pacer.seconds() < end);
       ++turn) {
    evaluate();
  }
  for (const std::vector<Lbfgs>* group : {&descents_, &ended_}) {
    if (!group->empty()) {
      offer(*std::ranges::min_element(*group, {}, &Lbfgs::cost), pacer);
    }
  }
  ended_.clear();
  const auto is_best = [&](const Lbfgs& descent) { return descent.cost() <= offered_; };
  if (std::ranges::any_of(descents_, is_best) && !solutions_.may_be_beaten()) {
    pacer.postpone_stall();
  }
  turn_ended_at_ = pacer.seconds();
}

} // namespace gradplan
