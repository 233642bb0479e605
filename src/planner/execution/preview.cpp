#include "planner/execution/preview.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {

Preview::Preview(const CheckedModel& model, const Dynamics& dynamics)
    : model_(model), dynamics_(dynamics), exact_(played_program(model, dynamics, false, true)) {}

ExpectedPlan Preview::play(int step, int end, std::span<const double> state, const Actor& actor) {
  ExpectedPlan plan{step, {{}, {state.begin(), state.end()}}, {}, {}};
  Trajectory& trajectory = plan.trajectory;
  broken_.clear();
  for (double weight = 1; step < end; ++step, weight *= model_.discount) {
    std::span<const double> action;
    try {
      action = actor(step, trajectory.final_state);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Infeasible) {
        throw;
      }
      plan.broken.emplace_back(error.what());
      break;
    }
    exact_.run(encode_start(dynamics_, trajectory.final_state, step),
               dynamics_.action_encoding.encoded(action));
    trajectory.steps.push_back(
        {trajectory.final_state, {action.begin(), action.end()}, exact_.result(kernel::Reward)});
    trajectory.discounted_return += weight * exact_.result(kernel::Reward);
    dynamics_.state_encoding.decode(exact_.record().subspan(RecordLayout(dynamics_).next),
                                    trajectory.final_state);
    const std::span<const double> breaks = exact_.record().last(dynamics_.invariants.size());
    for (int i = 0; i < std::ssize(breaks); ++i) {
      if (breaks[i] != 0 && std::ranges::count(broken_, i) == 0) {
        broken_.push_back(i);
        plan.broken.push_back(model_.quote(dynamics_.invariants[i].span,
                                           "warning: the plan of step " + std::to_string(plan.step) +
                                               " does not keep this invariant at step " +
                                               std::to_string(step + 1LL)));
      }
    }
    if (exact_.result(kernel::Alive) == 0 || exact_.result(kernel::FaultCode) != 0) {
      break;
    }
  }
  return plan;
}

void refuse_preview() {
  throw Error(Error::Kind::Usage, "there is no expected plan until an action has been chosen");
}

bool is_same_state(std::span<const double> one, std::span<const double> other) {
  return std::ranges::equal(
      one, other, [](double a, double b) { return a == b || std::abs(a - b) <= 2e-7 * std::abs(a); });
}

} // namespace gradplan
