#include "support/agreement.hpp"

#include "compiler/programs/simulation.hpp"
#include "runtime/reference/interpreter.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

void check_episodes(const Backend& backend, const Task& task, Experiment experiment) {
  const Rows actions = random_actions(task, experiment);
  const Simulated found = simulate(backend, task, experiment, actions);
  experiment.mapping.reset();
  const Simulated expected = simulate(backend_of(DeviceKind::Reference), task, experiment, actions);
  CHECK(distance(found.totals, expected.totals) < tolerance(backend));
  CHECK(distance(found.first_episode, expected.first_episode) < tolerance(backend));
  CHECK(distance(found.first_steps, expected.first_steps) < tolerance(backend));
}

void check_gradients(const Backend& backend, const Task& task, Experiment experiment) {
  const Rows plans = random_plans(task, experiment);
  const Rows found = gradients(backend, task, experiment, plans);
  experiment.mapping.reset();
  experiment.checkpoints = false;
  const Rows expected = gradients(backend_of(DeviceKind::Reference), task, experiment, plans);
  CHECK(largest(expected[0]) > 0.01);
  CHECK(distance(found, expected) < tolerance(backend));
}

void check_prologue(const Backend& backend) {
  const Task task(checked_model(dials(13)), false);
  for (const bool checkpoints : {false, true}) {
    const Experiment experiment{
        .plans = 3, .samples = 149, .horizon = 37, .checkpoints = checkpoints, .discount = 0.9};
    REQUIRE(Trainer::make({backend}, descent_job(task, experiment))->code().plan.body.sizes.prepared > 0);
    check_gradients(backend, task, experiment);
  }
}

void check_contractions(const Backend& backend, int objects, const Mapping& mapping) {
  const Task task(checked_model(rooms(objects)), false);
  const Experiment experiment{.plans = 2 * mapping.lanes + 1, .samples = 1, .horizon = 6, .mapping = mapping};
  REQUIRE_THAT(Trainer::make({backend}, descent_job(task, experiment))->code().plan.source,
               Catch::Contains("for (int tiled"));
  check_episodes(backend, task, experiment);
  check_gradients(backend, task, experiment);
}

void check_tiny_steps(const Backend& backend) {
  const Task task(checked_model(model_of(R"(
    pvariables { x : { state-fluent, real, default = 1.0 }; u : { action-fluent, real, default = 0.0 }; };
    cpfs { x' = 0.9 * x + u; };
    reward = -x * x - u * u;)")),
                  false);
  for (const int horizon : {1, 8, 9, 21}) {
    for (const double discount : {1.0, 0.9}) {
      CAPTURE(horizon, discount);
      const Experiment experiment{.plans = 37, .horizon = horizon, .discount = discount};
      REQUIRE(Trainer::make({backend}, descent_job(task, experiment))->code().plan.body.step_block > 0);
      check_gradients(backend, task, experiment);
    }
  }
}

void check_against_interpreter(const Backend& backend, const Task& task, Experiment experiment) {
  experiment.plans = 1;
  const Dynamics& dynamics = task.dynamics();
  const Rows actions = random_actions(task, experiment);
  const Simulated found = simulate(backend, task, experiment, actions);

  Interpreter interpreter(task.model());
  std::vector<double> state = task.model().initial_state;
  std::vector<double> action(dynamics.action_encoding.flat_size());
  std::vector<double> totals(kernel::IllegalCode);
  Rows episode;
  double weight = 1;
  for (int step = 0; step < experiment.horizon && totals[kernel::Alive] == step; ++step) {
    const std::size_t width = dynamics.action_encoding.size();
    dynamics.action_encoding.decode(std::span(actions[0]).subspan(step * width, width), action);
    totals[kernel::Illegal] += interpreter.broken_precondition(state, action) ? 1 : 0;
    const Transition transition = interpreter.step(state, action, 0, step);
    state = transition.next;
    totals[kernel::Reward] += weight * transition.reward;
    totals[kernel::Broken] += interpreter.broken_invariant(state) ? 1 : 0;
    totals[kernel::Alive] += transition.terminal ? 0 : 1;
    weight *= experiment.discount;
    std::vector<double>& record = episode.emplace_back(1, transition.reward);
    std::ranges::copy(dynamics.state_encoding.encoded(state), std::back_inserter(record));
    std::ranges::copy(dynamics.observation_encoding.encoded(transition.observation),
                      std::back_inserter(record));
  }
  CHECK(distance(found.first_episode, episode) < tolerance(backend));
  CHECK(distance(std::span(found.totals[0]).first(totals.size()), totals) < tolerance(backend));
}

} // namespace gradplan::testing
