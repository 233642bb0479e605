#include "planner/closed_loop/value_training.hpp"

#include "planner/closed_loop/constants.hpp"
#include "planner/values/constants.hpp"

#include <gradplan/error.hpp>

namespace gradplan {
namespace {

const char* why_unsuited(const Search& search, const DecisionStep& transition) {
  const Setup& setup = search.setup;
  if (search.task.model().observation_size > 0) {
    return "it reads the state, which this POMDP hides; plan online, or train a network";
  }
  if (setup.horizon > ValueNetwork::kMostSteps) {
    return "the horizon is over 1,024 steps";
  }
  if (setup.options.objective.kind != Objective::Kind::Mean) {
    return "it can only maximise the mean";
  }
  return why_no_decision_model(search.task, transition, setup.options.execution.precision == Precision::F64);
}

DecisionStep checked_step(const Search& search) {
  DecisionStep transition = make_decision_step(search.task);
  if (const char* reason = why_unsuited(search, transition)) {
    throw Error(Error::Kind::Usage, std::string("a value function cannot be trained, since ") + reason);
  }
  return transition;
}

DecisionModel& for_sampling(DecisionModel& model, const Backend& cpu) {
  model.prepare_sampling(cpu);
  return model;
}

} // namespace

ValueTraining::ValueTraining(Search& search, const Backend& cpu)
    : search_(search), model_(search.task, checked_step(search), &cpu),
      learner_(for_sampling(model_, cpu),
               search.setup.options.budget.epochs
                   ? kLearner.fixed_workers
                   : std::min(cpu.device->info().processors, kLearner.most_workers),
               cpu.device->info().processors, search.setup.options.confidence,
               stream_seed(search.setup.options.execution.seed, Stream::Training)),
      root_{search.start.state, 1, search.start.horizon} {}

void ValueTraining::begin(Pacer& /*pacer*/) {
  best_ = {};
  learner_.begin(root_);
}

void ValueTraining::improve(Pacer& pacer) {
  SearchState& state = search_.state;
  while (const int epochs = pacer.next_launch()) {
    const double start = pacer.seconds();
    for (int epoch = 0; epoch < epochs; ++epoch) {
      state.rollout_steps += std::int64_t{learner_.window()} * learner_.episodes();
      learner_.train();
    }
    state.costs.epoch = (pacer.seconds() - start) / epochs / search_.setup.members / root_.steps;
    state.method = "learned-value";
    search_.report_if_due(pacer);
  }
  test(pacer);
}

void ValueTraining::test(Pacer& pacer) {
  learner_.begin(root_);
  bool is_done = false;
  while (!is_done && pacer.has_spare_time()) {
    is_done = learner_.test(kClosedLoop.offline_test_episodes);
  }
  if (const Returns returns = learner_.returns(); is_done && returns.score().is_number()) {
    Score score = returns.score();
    search_.solved_value = score.value;
    score.value -= kClosedLoop.standard_errors * score.spread / std::sqrt(returns.episodes);
    if (score.beats(best_)) {
      best_ = returns.score();
      pacer.note_progress();
    }
  }
  learner_.begin(root_);
}

} // namespace gradplan
