#include "planner/solvers/plan_player.hpp"

#include "compiler/programs/simulation.hpp"

#include <algorithm>

namespace gradplan {

PlanPlayer::PlanPlayer(const Task& task)
    : executor_(task, 0), step_(simulation_program(task.model(), task.dynamics())),
      state_(task.dynamics().state_encoding.size() + 1), parameters_(task.slots().size()) {}

Score PlanPlayer::play(const Start& start, std::span<const double> steps, const Feedback& feedback,
                       GroundPath* path) {
  Score score{0, 0, 0};
  std::ranges::copy(start.state, state_.begin());
  double weight = 1;
  int step = 0;
  for (bool is_alive = true; is_alive && step < start.horizon; ++step, weight *= start.discount) {
    std::ranges::copy(steps.subspan(step * parameters_.size(), parameters_.size()), parameters_.begin());
    feedback.apply(step, state_, parameters_);
    const bool is_legal = executor_.try_act(state_, parameters_);
    for (std::size_t i = 0; path != nullptr && i < path->model->states.size(); ++i) {
      path->states[i][step] = state_[path->model->states[i].slot];
    }
    for (std::size_t i = 0; path != nullptr && i < parameters_.size(); ++i) {
      path->actions[i][step] = executor_.action()[path->model->slots[i].slot];
    }
    step_.run(state_, executor_.action());
    score.illegal += is_legal ? 0 : start.horizon - step;
    is_alive = step_.result(kernel::Alive) != 0;
    // As in `Task::exact_step`, it is arbitrary how far a terminal state lies past an invariant.
    score.broken += is_alive || executor_.broken() == 0 ? executor_.broken() : 1;
    score.value += step_.result(kernel::FaultCode) == 0 ? weight * step_.result(kernel::Reward) : -kInfinity;
    std::ranges::copy(step_.record().subspan(1, state_.size() - 1), state_.begin());
    is_alive = is_alive && is_legal && std::isfinite(score.value);
  }
  if (path != nullptr) {
    path->steps = step;
  }
  return std::isfinite(score.value + score.broken) ? score : Score();
}

} // namespace gradplan
