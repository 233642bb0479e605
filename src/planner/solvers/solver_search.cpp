#include "planner/solvers/solver_search.hpp"

#include "core/trace_range.hpp"

#include <algorithm>

namespace gradplan {

SolverSearch::SolverSearch(Search& search, PlanPopulation& population, Solutions& solutions)
    : search_(search), population_(population), solutions_(solutions),
      parameters_(search.task.slots().size()) {}

void SolverSearch::reserve(const RoundShape& /*largest*/) {
  if (search_.setup.uses_solvers() && !search_.setup.options.budget.epochs) {
    prepare(search_.setup.options.budget.seconds.value_or(kOnlineCapSeconds));
  }
}

double SolverSearch::first_share() const {
  const Setup& setup = search_.setup;
  return setup.stochastic ? kSolvers.noisy_share
                          : (setup.is_online() ? kSolvers.online_share : kSolvers.first_share);
}

bool SolverSearch::prepare_noise(double seconds) {
  const Start& start = search_.start;
  const double step =
      work(ground_->known) * kSolvers.known_cost + ground_->graph->size() * kSolvers.sampled_plans;
  const double affordable = std::min(kSolvers.sampling_share * seconds * kNewton.additions / step,
                                     kNewton.most_memory / static_cast<double>(ground_->data.size() + 1)) /
                            start.horizon;
  const bool has_invariants = std::ranges::any_of(ground_->constraints, &GroundConstraint::invariant);
  const double confidence = search_.setup.options.confidence;
  const double wanted = has_invariants
                            ? std::max(kSolvers.breaks / std::max(1 - confidence, 1e-3), kSolvers.samples)
                            : kSolvers.samples;
  const double needed =
      has_invariants ? wanted / kSolvers.breaks * kSolvers.least_breaks : kSolvers.least_samples;
  solutions_.use_samples(nullptr);
  if (affordable < needed) {
    return false;
  }
  solutions_.use_samples(&samples_.emplace(*ground_, start, static_cast<int>(std::min(wanted, affordable)),
                                           confidence, search_.state.random.seed()));
  return true;
}

bool SolverSearch::prepare(double seconds) {
  if (std::exchange(is_prepared_, true)) {
    return !solvers_.empty();
  }
  const Setup& setup = search_.setup;
  const bool has_choices = std::ranges::any_of(
      search_.task.slots(), [](const PlanSlot& slot) { return slot.kind != ValueKind::Real; });
  const bool is_offline = !setup.is_online();
  if ((setup.stochastic && has_choices) || (!is_offline && setup.discrete) ||
      work(search_.task.exact_step()) > kSolvers.work_of_second * seconds) {
    return false;
  }
  ground_ = ground_task(search_.task, is_offline);
  if (!ground_) {
    return false;
  }
  const int steps = setup.look_ahead;
  context_.emplace(SolverContext{search_, population_, solutions_, *ground_,
                                 Columns(ground_->data.size(), steps),
                                 Columns(ground_->constraints.size(), steps), GroundPath(*ground_, steps),
                                 [this] { return pacer_->is_cancelled() || pacer_->seconds() > deadline_; },
                                 [this] { return pacer_->seconds() > pause_; }});
  known_.emplace(*ground_).fill(search_.start.state, search_.start.horizon, context_->data);
  const auto add = [&](std::unique_ptr<Solver> solver) {
    if (solver) {
      solvers_.push_back(std::move(solver));
    }
  };
  // A decision with a deadline allocates nothing.
  const bool may_allocate =
      is_offline || !(setup.options.budget.seconds || setup.options.receding || setup.stochastic);
  add(may_allocate ? make_linear_solver(*context_, seconds) : nullptr);
  add(make_newton_solver(*context_, first_share() * seconds));
  add(is_offline && !setup.stochastic ? make_beam_solver(*context_) : nullptr);
  seconds_.resize(solvers_.size());
  return !solvers_.empty();
}

void SolverSearch::begin(Pacer& pacer) {
  const TraceRange range("solvers");
  const Setup& setup = search_.setup;
  const double seconds = pacer.seconds_to_cap();
  const bool was_prepared = is_prepared_;
  is_active_ = setup.uses_solvers() && !pacer.has_fixed_epochs() && prepare(seconds) &&
               (!setup.stochastic || setup.is_online() || prepare_noise(seconds));
  if (!is_active_) {
    return;
  }
  if (was_prepared) {
    known_->fill(search_.start.state, search_.start.horizon, context_->data);
  }
  std::ranges::fill(context_->backoffs.all(), 0);
  std::ranges::fill(seconds_, 0);
  backoff_updates_ = 0;
  pacer_ = &pacer;
  context_->has_population_run = false;
  for (const auto& solver : solvers_) {
    solver->begin(solutions_.best());
  }
  gained_at_ = pacer.seconds();
  deadline_ = gained_at_ + (is_competitive_ ? first_share() : kSolvers.trailing_share) * seconds;
  // The first solution may well be the last, and then the population need hardly run. So may a few quick
  // ones.
  const double quick = gained_at_ + std::min(kSolvers.quick_seconds, kSolvers.trailing_share * seconds);
  Solver& first = *solvers_.front();
  bool has_solved = false;
  while (first.has_work() && !context_->should_stop()) {
    has_solved = advance(first, pacer) || has_solved;
    if (has_solved && (pacer.seconds() > quick || !first.is_promising())) {
      break;
    }
  }
  // The next decision goes on from an unfinished solution, where it would otherwise never get further.
  if (!has_solved && setup.is_online() && !pacer.is_cancelled() && first.hurry()) {
    advance(first, pacer);
  }
  credit_ = 0;
  credited_at_ = pacer.seconds();
  review(pacer);
}

/// The one that has had the least time. One that is settled leaves the others nothing to do.
Solver* SolverSearch::next_solver() const {
  std::optional<std::size_t> next;
  for (std::size_t i = 0; i < solvers_.size(); ++i) {
    if (solvers_[i]->is_settled()) {
      return solvers_[i]->has_work() ? solvers_[i].get() : nullptr;
    }
    next = solvers_[i]->has_work() && (!next || seconds_[i] < seconds_[*next]) ? i : next;
  }
  return next ? solvers_[*next].get() : nullptr;
}

void SolverSearch::share_solution(const Solution& solution, Pacer& pacer) {
  const std::span<const double> steps =
      std::span(solution.steps).first(parameters_.size() * search_.start.horizon);
  search_.incumbent.add_challenger(steps);
  has_set_incumbent_ = search_.compare(pacer, solution.method).winner == 0;
  if (has_set_incumbent_) {
    population_.adopt(steps);
  }
  is_competitive_ = search_.setup.stochastic ? has_set_incumbent_ : is_competitive_;
}

bool SolverSearch::advance(Solver& solver, Pacer& pacer) {
  const double start = pacer.seconds();
  const Score before = solutions_.best() != nullptr ? solutions_.best()->score : Score();
  pause_ = start + std::min(std::max(start, kSolvers.least_patience_seconds) / 4,
                            kSolvers.trailing_share * 2 * pacer.seconds_to_cap());
  const Solution* found = solver.advance();
  if (found != nullptr) {
    for (const auto& other : solvers_) {
      if (other.get() != &solver) {
        other->suggest(*found);
      }
    }
    gained_at_ = is_worthwhile(found->score, before) ? pacer.seconds() : gained_at_;
    // Where the population's plans are finished as a matter of course, it does better to stay diverse.
    if (search_.setup.stochastic ? !samples_ || found->score.beats(before)
                                 : !found->residual && found->score.beats(before)) {
      share_solution(*found, pacer);
    }
    if (samples_ && backoff_updates_ < kSolvers.most_backoff_updates &&
        samples_->update_backoffs(found->steps, found->feedback, context_->backoffs)) {
      ++backoff_updates_;
      for (const auto& each : solvers_) {
        each->begin(found);
      }
    }
  }
  const auto place = std::ranges::find(solvers_, &solver, &std::unique_ptr<Solver>::get);
  seconds_[place - solvers_.begin()] += pacer.seconds() - start;
  return found != nullptr;
}

bool SolverSearch::is_promising(const Pacer& pacer) const {
  const double patience = std::max(gained_at_, kSolvers.least_patience_seconds);
  return std::ranges::any_of(solvers_, &Solver::is_finishing) ||
         ((is_competitive_ || !search_.setup.stochastic) && pacer.seconds() < gained_at_ + patience &&
          std::ranges::any_of(solvers_, &Solver::is_promising));
}

/// A tie is not enough, since on a plateau only the population can find a way off.
bool SolverSearch::is_leading() const {
  const Solution* best = solutions_.best();
  if (best == nullptr || search_.setup.stochastic) {
    return best != nullptr && (has_set_incumbent_ || backoff_updates_ > 0) &&
           std::ranges::any_of(solvers_, &Solver::is_promising);
  }
  return is_competitive_ &&
         (has_set_incumbent_ || is_worthwhile(best->score, search_.incumbent.executed_score()));
}

void SolverSearch::review(Pacer& pacer) {
  if (const Solution* best = solutions_.best(); best != nullptr && !search_.setup.stochastic) {
    is_competitive_ = !solutions_.may_be_beaten();
    const bool is_settled =
        std::ranges::any_of(solvers_, &Solver::is_settled) && best->residual && best->score.is_feasible();
    pacer.set_converged(is_settled &&
                        (best->is_global || (is_competitive_ && pacer.epochs() >= kSolvers.least_epochs)));
  }
  if (is_promising(pacer)) {
    pacer.postpone_stall();
  }
}

void SolverSearch::improve(Pacer& pacer) {
  if (!is_active_) {
    return;
  }
  const TraceRange range("solvers");
  context_->has_population_run = true;
  double share = is_leading() ? kSolvers.leading_share : kSolvers.trailing_share;
  share = pacer.is_stalling() && is_promising(pacer) ? kSolvers.last_share : share;
  credit_ = std::min(credit_, 0.0) + (pacer.seconds() - credited_at_) * share / (1 - share);
  for (int turn = 0; credit_ >= 0 && turn < kSolvers.most_turns && pacer.has_spare_time(); ++turn) {
    Solver* solver = next_solver();
    if (solver == nullptr) {
      break;
    }
    const double start = pacer.seconds();
    deadline_ = start + kSolvers.first_share * pacer.seconds_to_cap();
    advance(*solver, pacer);
    credit_ -= pacer.seconds() - start;
  }
  credited_at_ = pacer.seconds();
  review(pacer);
}

void SolverSearch::finish() {
  pacer_ = nullptr;
  solutions_.compare_with_incumbent();
}

std::span<const double> SolverSearch::act(int steps, std::span<const double> state) {
  const Solution* solution = solutions_.winner();
  if (solution == nullptr) {
    return {};
  }
  std::ranges::copy(std::span(solution->steps).subspan(steps * parameters_.size(), parameters_.size()),
                    parameters_.begin());
  solution->feedback.apply(steps, state, parameters_);
  return parameters_;
}

} // namespace gradplan
