// Which solvers a model and a budget get.

#include "planner/solvers/solver_search.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool has_choices(const Task& task) {
  return std::ranges::any_of(task.slots(), [](const PlanSlot& slot) { return slot.kind != ValueKind::Real; });
}

} // namespace

double SolverSearch::share_factor() const {
  const bool is_on_gpu = search_.evaluator.backend().kind == DeviceKind::Gpu;
  return is_on_gpu && search_.setup.options.budget.seconds && !search_.setup.is_online() ? kSolvers.gpu_factor
                                                                                         : 1;
}

double SolverSearch::first_share() const {
  const Setup& setup = search_.setup;
  return share_factor() * (setup.stochastic
                               ? kSolvers.noisy_share
                               : (setup.is_online() ? kSolvers.online_share : kSolvers.first_share));
}

void SolverSearch::reconsider_solvers(double seconds) {
  if (!search_.setup.is_online() && seconds > kSolvers.longer_budget * chosen_seconds_) {
    chosen_seconds_ = seconds;
    has_tried_solvers_ = false;
    last_to_gain_ = nullptr;
    entries_.clear();
    quasi_newton_.reset();
  }
}

bool SolverSearch::make_ground(double seconds) {
  const Setup& setup = search_.setup;
  const bool suits =
      !(setup.stochastic && has_choices(search_.task)) && !(setup.is_online() && setup.discrete);
  if (suits && !has_tried_ground_ &&
      work(search_.task.exact_step()) <= kSolvers.work_of_second * share_factor() * seconds) {
    has_tried_ground_ = true;
    ground_ = ground_task(search_.task, !setup.is_online());
  }
  return ground_ != nullptr;
}

bool SolverSearch::make_solvers(double seconds) {
  if (std::exchange(has_tried_solvers_, true)) {
    return !entries_.empty();
  }
  const Setup& setup = search_.setup;
  const auto add = [&](std::unique_ptr<Solver> solver, bool keeps_backoffs) {
    if (solver) {
      entries_.push_back(
          {std::move(solver), keeps_backoffs ? std::optional(context_->backoffs) : std::nullopt});
    }
  };
  const bool is_offline = !setup.is_online();
  if (make_ground(seconds)) {
    const int steps = setup.look_ahead;
    context_ = std::make_unique<SolverContext>(
        SolverContext{search_, population_, solutions_, *ground_, Columns(ground_->data.size(), steps),
                      Columns(ground_->constraints.size(), steps), GroundPath(*ground_, steps),
                      [this] { return pacer_->is_cancelled() || pacer_->seconds() > deadline_; },
                      [this] { return pacer_->seconds() > pause_; }});
    known_.emplace(*ground_).fill(search_.start.state, search_.start.horizon, context_->data);
    // A decision with a deadline allocates nothing.
    const bool may_allocate =
        is_offline || !(setup.options.budget.seconds || setup.options.receding || setup.stochastic);
    add(may_allocate ? make_linear_solver(*context_, share_factor() * seconds) : nullptr,
        is_offline && setup.stochastic);
    add(make_newton_solver(*context_, first_share() * seconds), is_offline && setup.stochastic);
  }
  if (entries_.empty() && QuasiNewton::suits(search_)) {
    quasi_newton_ = std::make_unique<QuasiNewton>(search_, population_, solutions_);
  }
  if (context_ && is_offline) {
    add(setup.stochastic ? make_feedback_trainer(*context_, first_share() * seconds)
                         : make_beam_solver(*context_),
        false);
  }
  return !entries_.empty();
}

bool SolverSearch::draw_samples(double seconds) {
  const Start& start = search_.start;
  const double step = work(ground_->known) * kSolvers.known_cost +
                      static_cast<double>(ancestors(ground_->roots()).size()) * kSolvers.sampled_plans;
  const double affordable = std::min(kSolvers.sampling_share * seconds * kNewton.additions / step,
                                     kNewton.most_memory / static_cast<double>(ground_->data.size() + 1)) /
                            start.horizon;
  const bool has_invariants = std::ranges::any_of(ground_->constraints, &GroundConstraint::invariant);
  const double confidence = search_.setup.options.confidence;
  const double for_breaks = has_invariants ? 1 / std::max(1 - confidence, 1e-3) : 0;
  const bool suffices = affordable >= std::max(kSolvers.least_breaks * for_breaks, kSolvers.least_samples);
  const double wanted = std::max(kSolvers.breaks * for_breaks, kSolvers.samples);
  solutions_.use_samples(nullptr);
  if (suffices || solutions_.best() != nullptr) {
    const auto count = static_cast<int>(std::clamp(affordable, kSolvers.least_samples, wanted));
    solutions_.use_samples(
        &samples_.emplace(*ground_, start, count, confidence, search_.state.random.seed()));
  } else {
    samples_.reset();
  }
  return suffices;
}

} // namespace gradplan
