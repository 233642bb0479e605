#include "planner/episodes.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "parser/limits.hpp"
#include "planner/host_step.hpp"
#include "runtime/reference/interpreter.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

struct Outcome {
  double reward = 0;
  bool terminal = false;
  std::optional<Span> illegal;
  std::optional<Span> broken;
  std::vector<double> observation;
};

/// Moves `state` on by one step.
using Stepper = std::function<Outcome(std::vector<double>& state, std::span<const double> action, int step)>;

Stepper interpreting_stepper(const CheckedModel& model, Random& random) {
  return [&random, interpreter = std::make_shared<Interpreter>(model)](
             std::vector<double>& state, std::span<const double> action, int step) {
    const std::optional<Span> illegal = interpreter->broken_precondition(state, action);
    const Transition& transition =
        interpreter->step(state, action, static_cast<std::uint64_t>(random.uniform() * 0x1p52), step);
    state = transition.next;
    return Outcome{transition.reward, transition.terminal, illegal, interpreter->broken_invariant(state),
                   transition.observation};
  };
}

Stepper program_stepper(const CheckedModel& model, const Dynamics& dynamics, Random& random) {
  return [&, exact = std::make_shared<HostStep>(simulation_program(model, dynamics))](
             std::vector<double>& state, std::span<const double> action, int step) {
    exact->draw_noise(random);
    exact->run(encode_start(dynamics, state), dynamics.action_encoding.encoded(action));
    check_fault(model, dynamics, exact->result(kernel::FaultCode), step);
    dynamics.state_encoding.decode(exact->record().subspan(RecordLayout(dynamics).next), state);
    Outcome outcome{exact->result(kernel::Reward),
                    exact->result(kernel::Alive) == 0,
                    {},
                    {},
                    std::vector<double>(dynamics.observation_encoding.flat_size())};
    dynamics.observation_encoding.decode(exact->record().subspan(RecordLayout(dynamics).observation),
                                         outcome.observation);
    if (const int code = static_cast<int>(exact->result(kernel::IllegalCode))) {
      outcome.illegal = illegal_place(model, dynamics, code);
    }
    if (const int code = static_cast<int>(exact->result(kernel::BrokenCode))) {
      outcome.broken = dynamics.invariants[code - 1].span;
    }
    return outcome;
  };
}

} // namespace

void Tally::add_return(double total) {
  const double gap = total - evaluation_.mean;
  evaluation_.mean += gap / ++evaluation_.episodes;
  squares_ += gap * (total - evaluation_.mean);
}

void Tally::note(const Span& place, const char* message) {
  const std::pair key{place.line, place.column};
  if (std::ranges::count(noted_, key) == 0) {
    noted_.push_back(key);
    evaluation_.broken.push_back(model_.quote(place, message));
  }
}

void Tally::add_illegal(std::int64_t steps, const Span& place) {
  evaluation_.precondition_violations += steps;
  note(place, "an action broke this constraint");
}

void Tally::add_broken(std::int64_t steps, const Span& place) {
  evaluation_.invariant_violations += steps;
  note(place, "a state broke this invariant");
}

Evaluation Tally::finish() const {
  Evaluation result = evaluation_;
  const double count = result.episodes;
  result.standard_error = count > 1 ? std::sqrt(squares_ / (count - 1) / count) : 0;
  return result;
}

Evaluation play_episodes(const CheckedModel& model, const Dynamics& dynamics, const Actor& actor,
                         const EpisodeOptions& options) {
  Random random(options.seed);
  const Stepper stepper =
      options.reference ? interpreting_stepper(model, random) : program_stepper(model, dynamics, random);
  const bool records = fits_trajectory(model, options.horizon, options.trajectory_limit);
  Tally tally(model);
  std::vector<Step> trajectory;
  std::vector<double> final_state;
  for (int episode = 0; episode < options.episodes; ++episode) {
    std::vector<double> state = model.initial_state;
    double total = 0;
    double weight = 1;
    Outcome outcome;
    for (int step = 0; step < options.horizon && !outcome.terminal; ++step, weight *= model.discount) {
      const std::span<const double> action = actor(step, options.observes ? outcome.observation : state);
      if (records && episode == 0) {
        trajectory.push_back({state, {action.begin(), action.end()}});
      }
      outcome = stepper(state, action, step);
      total += weight * outcome.reward;
      if (outcome.illegal) {
        tally.add_illegal(1, *outcome.illegal);
      }
      if (outcome.broken) {
        tally.add_broken(1, *outcome.broken);
      }
      if (records && episode == 0) {
        trajectory.back().reward = outcome.reward;
        final_state = state;
      }
    }
    tally.add_return(total);
  }
  Evaluation result = tally.finish();
  result.trajectory = std::move(trajectory);
  result.final_state = std::move(final_state);
  return result;
}

void check_fault(const CheckedModel& model, const Dynamics& dynamics, double code, double step) {
  if (code > 0) {
    const Fault& fault = dynamics.faults.at(static_cast<std::size_t>(code) - 1);
    throw Error(Error::Kind::Input,
                model.quote(fault.span, fault.message + " at step " + std::to_string(std::lround(step))));
  }
}

int resolve_horizon(const CheckedModel& model, int requested) {
  if (requested < 0) {
    throw Error(Error::Kind::Usage, "the horizon cannot be negative");
  }
  if (requested == 0 && !model.horizon) {
    throw Error(Error::Kind::Usage, "the instance has no finite horizon, so one must be given");
  }
  if (requested > limits::horizon) {
    throw Error(Error::Kind::Resource, "the horizon is past the limit of " + std::to_string(limits::horizon));
  }
  return requested > 0 ? requested : model.horizon.value_or(0);
}

int resolve_episodes(const Dynamics& dynamics, bool stochastic, int horizon, int requested) {
  constexpr double kAffordableWork = 5e8;
  if (requested < 0) {
    throw Error(Error::Kind::Usage, "the number of episodes cannot be negative");
  }
  if (requested > 0 || !stochastic) {
    return std::max(requested, 1);
  }
  const double episode = (work({dynamics.states, {{Array::Result, 0, dynamics.reward}}}) + 1) * horizon;
  return static_cast<int>(std::clamp(kAffordableWork / episode, 1.0, 100.0));
}

bool fits_trajectory(const CheckedModel& model, int horizon, std::size_t limit) {
  return (model.initial_state.size() + model.default_action.size() + 1) * horizon <= limit;
}

void check_values(const CheckedModel& model, const Encoding& encoding, std::span<const double> values,
                  const char* what) {
  if (static_cast<int>(values.size()) != encoding.flat_size()) {
    throw Error(Error::Kind::Usage, std::string("the ") + what + " has " + std::to_string(values.size()) +
                                        " values, but the model has " + std::to_string(encoding.flat_size()));
  }
  for (const Field& field : encoding.fields()) {
    const double end = field.kind == ValueKind::Bool ? 2 : field.width;
    for (int ground = 0; ground < field.count; ++ground) {
      const double value = values[field.flat_offset + ground];
      const bool whole = field.kind == ValueKind::Real || value == std::floor(value);
      if (std::isnan(value) || !whole ||
          (field.slot_kind() == ValueKind::Bool && (value < 0 || value >= end))) {
        throw Error(Error::Kind::Input, std::string("the ") + what + " gives '" +
                                            model.ground_name(field.fluent, ground) +
                                            "' a value that its type does not have");
      }
    }
  }
}

} // namespace gradplan
