#include "planner/solvers/solver_search.hpp"

#include "core/trace_range.hpp"
#include "planner/search/plan_steps.hpp"

#include <algorithm>

namespace gradplan {

SolverSearch::SolverSearch(Search& search, PlanPopulation& population, Solutions& solutions)
    : search_(search), population_(population), solutions_(solutions),
      parameters_(search.task.slots().size()) {}

void SolverSearch::reserve(const RoundShape& /*largest*/) {
  if (search_.setup.uses_solvers() && !search_.setup.options.budget.epochs) {
    make_solvers(search_.setup.options.budget.seconds.value_or(kOnlineCapSeconds));
  }
}

void SolverSearch::begin(Pacer& pacer) {
  const TraceRange range("solvers");
  const Setup& setup = search_.setup;
  const double seconds = pacer.seconds_to_cap();
  reconsider_solvers(seconds);
  const bool has_data = !has_tried_solvers_;
  pacer_ = setup.uses_solvers() && !pacer.has_fixed_epochs() ? &pacer : nullptr;
  has_solvers_ = pacer_ != nullptr && make_solvers(seconds);
  if (setup.stochastic && !setup.is_online()) {
    // A saved plan's feedback needs samples to be judged on, whatever the time. They give only the mean.
    const bool can_judge = solutions_.best() != nullptr &&
                           setup.options.objective.kind == Objective::Kind::Mean && make_ground(kInfinity);
    if (has_solvers_ || can_judge) {
      has_solvers_ = draw_samples(seconds) && has_solvers_;
    } else {
      solutions_.clear();
    }
  }
  if (quasi_newton_) {
    quasi_newton_->begin();
  }
  if (!has_solvers_) {
    return;
  }
  if (!has_data && known_) {
    known_->fill(search_.start.state, search_.start.horizon, context_->data);
  }
  context_->has_population_run = false;
  for (Entry& entry : entries_) {
    if (entry.backoffs) {
      std::ranges::fill(entry.backoffs->all(), 0);
    }
    entry.seconds = entry.backoff_updates = 0;
    entry.has_offered = false;
    entry.solver->begin(solutions_.best());
  }
  pacer.set_solving(true);
  run_first(pacer, seconds);
  credit_ = 0;
  credited_at_ = pacer.seconds();
  review(pacer);
}

/// The first solution may well be the last, and then the population need hardly run. So may a few quick ones.
void SolverSearch::run_first(Pacer& pacer, double seconds) {
  gained_at_ = pacer.seconds();
  deadline_ = gained_at_ + (is_competitive_ ? first_share() : kSolvers.trailing_share) * seconds;
  const double quick = gained_at_ + std::min(kSolvers.quick_seconds, kSolvers.trailing_share * seconds);
  Entry& first = entries_.front();
  while (first.solver->has_work() && !context_->should_stop() &&
         (!first.has_offered || (pacer.seconds() < quick && first.solver->is_promising()))) {
    advance(first, pacer);
  }
  // The next decision goes on from an unfinished solution, where it would otherwise never get further.
  if (!first.has_offered && search_.setup.is_online() && !pacer.is_cancelled() && first.solver->hurry()) {
    advance(first, pacer);
  }
}

/// The one that has had the least time. Without noise, one that is settled leaves the others nothing to do.
SolverSearch::Entry* SolverSearch::next_entry() {
  Entry* next = nullptr;
  for (Entry& entry : entries_) {
    if (entry.solver->is_settled() && !search_.setup.stochastic) {
      return entry.solver->has_work() ? &entry : nullptr;
    }
    next = entry.solver->has_work() && (next == nullptr || entry.seconds < next->seconds) ? &entry : next;
  }
  return next;
}

void SolverSearch::share_solution(const Solution& solution, Pacer& pacer) {
  std::span<const double> steps = std::span(solution.steps).first(parameters_.size() * search_.start.horizon);
  if (search_.setup.stochastic && !search_.setup.is_online()) {
    // Trained with gains, steps may lie outside the box that kernels assume.
    clamped_.assign(steps.begin(), steps.end());
    clamp_steps(search_.task, clamped_);
    steps = clamped_;
  }
  search_.incumbent.add_challenger(steps);
  has_set_incumbent_ = search_.compare(pacer, solution.method).winner == 0;
  if (has_set_incumbent_) {
    population_.adopt(steps);
  }
}

void SolverSearch::advance(Entry& entry, Pacer& pacer) {
  const double start = pacer.seconds();
  const bool is_noisy = search_.setup.stochastic;
  const Score before = solutions_.best() != nullptr ? solutions_.best()->score : Score();
  pause_ = start + std::min(std::max(start, kSolvers.least_patience_seconds) / 4,
                            kSolvers.pause_share * pacer.seconds_to_cap());
  if (entry.backoffs) {
    std::swap(*entry.backoffs, context_->backoffs);
  }
  const Solution* found = entry.solver->advance();
  if (entry.backoffs) {
    std::swap(*entry.backoffs, context_->backoffs);
  }
  if (found != nullptr) {
    entry.has_offered = true;
    if (is_worthwhile(found->score, before)) {
      gained_at_ = pacer.seconds();
      last_to_gain_ = &entry;
    }
    for (const Entry& other : entries_) {
      if (&other != &entry && !is_noisy) {
        other.solver->suggest(*found);
      }
    }
    // Where the population's plans are finished as a matter of course, it does better to stay diverse.
    if (is_noisy ? !samples_ || found->score.beats(before) : !found->residual && found->score.beats(before)) {
      share_solution(*found, pacer);
    }
    if (is_noisy) {
      solutions_.compare_with_incumbent();
      is_competitive_ = has_set_incumbent_ || solutions_.winner() != nullptr;
    }
    if (samples_ && entry.backoffs && entry.backoff_updates < kSolvers.most_backoff_updates &&
        samples_->update_backoffs(found->steps, found->feedback, *entry.backoffs)) {
      ++entry.backoff_updates;
      entry.has_offered = false;
      entry.solver->begin(found);
    }
  }
  // The first suits the model best, and the others get as much time only while they gain.
  const bool is_favoured = &entry == &entries_.front() || &entry == last_to_gain_ || is_noisy;
  entry.seconds += (pacer.seconds() - start) * (is_favoured ? 1 : kSolvers.handicap);
}

bool SolverSearch::any_solver(bool (Solver::*test)() const) const {
  return std::ranges::any_of(entries_, test, &Entry::solver);
}

bool SolverSearch::is_promising(const Pacer& pacer) const {
  const double patience = std::max(gained_at_, kSolvers.least_patience_seconds);
  return any_solver(&Solver::is_finishing) || any_solver(&Solver::is_owed_time) ||
         (pacer.seconds() < gained_at_ + patience && any_solver(&Solver::is_promising));
}

/// A tie is not enough, since on a plateau only the population can find a way off.
bool SolverSearch::is_leading() const {
  if (search_.setup.stochastic) {
    // Feedback often wins by far, so each solver has its try.
    const auto is_untried = [&](const Entry& entry) {
      return samples_ && !entry.has_offered && entry.solver->has_work() &&
             entry.seconds < first_share() * pacer_->seconds_to_cap();
    };
    return std::ranges::any_of(entries_, is_untried) ||
           (is_competitive_ && any_solver(&Solver::is_promising));
  }
  const Solution* best = solutions_.best();
  return best != nullptr && is_competitive_ &&
         (has_set_incumbent_ || is_worthwhile(best->score, search_.incumbent.executed_score()));
}

void SolverSearch::review(Pacer& pacer) {
  if (const Solution* best = solutions_.best(); best != nullptr && !search_.setup.stochastic) {
    is_competitive_ = !solutions_.may_be_beaten();
    if (!is_competitive_ && best->score.is_feasible()) {
      solutions_.concede();
    }
    const bool is_settled = any_solver(&Solver::is_settled) && best->residual && best->score.is_feasible();
    pacer.set_converged(is_settled &&
                        (best->is_global || (is_competitive_ && pacer.epochs() >= kSolvers.least_epochs)));
  }
  if (is_promising(pacer)) {
    pacer.postpone_stall();
  }
  pacer.set_solving(any_solver(&Solver::is_finishing) ||
                    (is_competitive_ && any_solver(&Solver::is_settled)));
}

void SolverSearch::improve(Pacer& pacer) {
  const TraceRange range("solvers");
  if (quasi_newton_ && pacer_ != nullptr) {
    quasi_newton_->improve(pacer);
  }
  if (!has_solvers_) {
    return;
  }
  context_->has_population_run = true;
  double share =
      is_leading() || any_solver(&Solver::is_owed_time) ? kSolvers.leading_share : kSolvers.trailing_share;
  share = pacer.is_stalling() && is_promising(pacer) ? kSolvers.last_share : share_factor() * share;
  credit_ = std::min(credit_, 0.0) + (pacer.seconds() - credited_at_) * share / (1 - share);
  for (int turn = 0; credit_ >= 0 && turn < kSolvers.most_turns && pacer.has_spare_time(); ++turn) {
    Entry* entry = next_entry();
    if (entry == nullptr) {
      break;
    }
    const double start = pacer.seconds();
    deadline_ = start + kSolvers.first_share * pacer.seconds_to_cap();
    advance(*entry, pacer);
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
