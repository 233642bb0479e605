#include "compiler/programs/decision_step.hpp"

#include "compiler/passes/expectation.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/likelihood.hpp"
#include "kernel/arguments.hpp"

namespace gradplan {
namespace {

/// The task's step with its results in the record.
Program recorded_step(const Task& task) {
  Program step = task.step_by_actions();
  for (Output& output : step.outputs) {
    const auto place =
        output.offset == kernel::Reward
            ? DecisionStep::Reward
            : (output.offset == kernel::Illegal ? DecisionStep::Illegal : DecisionStep::Broken);
    output = output.offset == kernel::Alive ? output : Output{Array::Record, place, output.value};
  }
  std::erase_if(step.outputs, [](const Output& output) { return output.array != Array::Record; });
  return step;
}

bool has_thresholds(const Task& task) {
  const auto is_threshold = [](Value node) {
    const bool compares = node->op == Op::Less || node->op == Op::LessEqual || node->op == Op::Equal;
    const bool rounds = node->op == Op::Floor || node->op == Op::Round || node->op == Op::Sign;
    // A product of two ints can pass 2^24, and a rare outcome can round to an impossible one.
    const auto is_variable_int = [](Value x) { return x->type == ValueKind::Int && !x.is_constant(); };
    const bool grows = node->op == Op::Multiply && std::ranges::all_of(node->operands, is_variable_int);
    const bool is_extreme = std::ranges::any_of(node->values, [&](double value) {
      const double margin = std::min(std::abs(value), std::abs(1 - value));
      return (margin > 0 && margin < 1e-6) || (node->type == ValueKind::Int && std::abs(value) >= 0x1p24);
    });
    return grows || is_extreme || ((compares || rounds) && node[0]->type == ValueKind::Real) ||
           (compares && node[1]->type == ValueKind::Real);
  };
  return std::ranges::any_of(harden(expectation(drop_unused_states(task.step_by_actions()))).nodes(),
                             is_threshold);
}

/// Numbers the states, and records the next ones.
void record_states(const Task& task, Program& step, DecisionStep& transition) {
  for (Carried& state : step.states) {
    step.outputs.push_back({Array::Record, DecisionStep::Next + transition.size(), state.next});
    for (int& slot : state.slots) {
      transition.alive = slot == task.dynamics().state_encoding.size() ? transition.size() : transition.alive;
      transition.slots.push_back(slot);
      transition.is_flag.push_back(static_cast<char>(state.current->type == ValueKind::Bool));
      slot = transition.size() - 1;
    }
    state.next = state.current; // Nothing goes on to a second step.
  }
}

} // namespace

DecisionStep make_decision_step(const Task& task) {
  Program step = task.by_parameters(recorded_step(task));
  DecisionStep transition;
  transition.parts = independent_parts(step);
  transition.is_independent = has_independent_outcomes(step);
  transition.has_random_result = std::ranges::any_of(step.outputs, [](const Output& output) {
    return output.offset != DecisionStep::Illegal &&
           (reads(output.value, Array::Uniform) || reads(output.value, Array::Normal));
  });
  transition.has_thresholds = has_thresholds(task);
  record_states(task, step, transition);
  transition.sampled = compact_noise(harden(step));
  transition.expected = harden(expectation(step));
  return transition;
}

DecisionStep make_observed_step(const Task& task) {
  const Dynamics& dynamics = task.dynamics();
  Program step = recorded_step(task);
  const Likelihood likelihood = derive_likelihood(dynamics, step.states, dynamics.action_encoding.size());
  step.states = likelihood.states;
  step.outputs.push_back({Array::Record, DecisionStep::LogLikelihood, likelihood.log - likelihood.distance});
  step.outputs.push_back({Array::Record, DecisionStep::Misses, likelihood.misses});
  const std::size_t first_observation = step.outputs.size();
  for (std::size_t i = 0; i < dynamics.observations.size(); ++i) {
    step.outputs.push_back(
        {Array::Record, dynamics.observation_encoding.fields()[i].offset, dynamics.observations[i]});
  }
  step = task.by_parameters(step);
  DecisionStep transition;
  record_states(task, step, transition);
  for (Output& output : std::span(step.outputs).subspan(first_observation, dynamics.observations.size())) {
    output.offset += DecisionStep::Next + transition.size();
  }
  transition.sampled = compact_noise(harden(step));
  return transition;
}

Program filter_program(const Dynamics& dynamics) {
  const Likelihood likelihood = derive_likelihood(dynamics, dynamics.states, dynamics.action_encoding.size());
  Program step{likelihood.states,
               {{Array::Result, kernel::Reward, likelihood.log},
                {Array::Result, kernel::Illegal, likelihood.misses},
                {Array::Result, kernel::Broken, likelihood.distance}}};
  for (const Carried& state : likelihood.states) {
    step.outputs.push_back({Array::Record, state.current->offset, state.next});
  }
  const std::vector<Value> given = map_to_vector(dynamics.actions, [](Value action) {
    return action->graph->input(Array::Parameter, action->offset, action->size, action->type);
  });
  return compact_noise(harden(with_actions(step, dynamics, given)));
}

} // namespace gradplan
