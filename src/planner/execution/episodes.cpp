#include "planner/execution/episodes.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "engine/host_step.hpp"
#include "parser/limits.hpp"
#include "planner/execution/recording.hpp"
#include "runtime/reference/interpreter.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <bit>

namespace gradplan {
namespace {

struct Outcome {
  double reward = 0;
  bool terminal = false;
  std::optional<Span> illegal;
  std::optional<Span> broken;
  std::vector<double> observation;
};

bool is_same_place(const Span& a, const Span& b) {
  return a.source == b.source && a.line == b.line && a.column == b.column;
}

/// Returns whether the place is new.
bool add_once(std::vector<Span>& places, const Span& place) {
  const bool is_new = std::ranges::none_of(places, std::bind_front(is_same_place, place));
  if (is_new) {
    places.push_back(place);
  }
  return is_new;
}

} // namespace

class EpisodePlayer::Stepper {
public:
  Stepper(const CheckedModel& model, const Dynamics& dynamics, const EpisodeOptions& options)
      : model_(model), dynamics_(dynamics) {
    if (options.reference) {
      interpreter_ = std::make_unique<Interpreter>(model);
    } else {
      exact_ = std::make_unique<HostStep>(
          played_program(model, dynamics, options.recording.details, options.lenient));
    }
  }

  /// Moves `state` on by one step, and fills in `details` unless it is null.
  Outcome advance(std::vector<double>& state, std::span<const double> action, int step, Random& random,
                  Step* details) {
    return interpreter_ ? interpret(state, action, step, random, details)
                        : run_program(state, action, step, random, details);
  }

  /// Adds 1 for each invariant that the last step broke. The interpreter knows only of the first.
  void count_breaks(const Span& first, std::vector<std::int64_t>& counts) const {
    counts.resize(dynamics_.invariants.size());
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const bool is_broken = exact_ ? exact_->record().last(counts.size())[i] != 0
                                    : is_same_place(dynamics_.invariants[i].span, first);
      counts[i] += is_broken ? 1 : 0;
    }
  }

private:
  Outcome interpret(std::vector<double>& state, std::span<const double> action, int step, Random& random,
                    Step* details) {
    const std::optional<Span> illegal = interpreter_->broken_precondition(state, action, step);
    const Transition& transition =
        interpreter_->step(state, action, static_cast<std::uint64_t>(random.uniform() * 0x1p52), step);
    if (details != nullptr) {
      details->intermediate.assign(interpreter_->intermediate().begin(), interpreter_->intermediate().end());
      details->observation = transition.observation;
    }
    state = transition.next;
    return {transition.reward, transition.terminal, illegal, interpreter_->broken_invariant(state, step + 1),
            transition.observation};
  }

  /// Only enums and objects are encoded otherwise than flat.
  std::span<const double> encoded(std::span<const double> action) {
    if (std::ranges::count(dynamics_.action_encoding.fields(), ValueKind::Object, &Field::kind) == 0) {
      return action;
    }
    action_.resize(dynamics_.action_encoding.size());
    dynamics_.action_encoding.encode(action, action_);
    return action_;
  }

  Outcome run_program(std::vector<double>& state, std::span<const double> action, int step, Random& random,
                      Step* details) {
    exact_->draw_noise(random);
    exact_->run(encode_start(dynamics_, state, step), encoded(action));
    check_fault(model_, dynamics_, exact_->result(kernel::FaultCode), step);
    const RecordLayout layout(dynamics_);
    dynamics_.state_encoding.decode(exact_->record().subspan(layout.next), state);
    Outcome outcome{exact_->result(kernel::Reward),
                    exact_->result(kernel::Alive) == 0,
                    {},
                    {},
                    std::vector<double>(dynamics_.observation_encoding.flat_size())};
    dynamics_.observation_encoding.decode(exact_->record().subspan(layout.observation), outcome.observation);
    if (const int code = static_cast<int>(exact_->result(kernel::IllegalCode))) {
      outcome.illegal = illegal_place(model_, dynamics_, code);
    }
    if (const int code = static_cast<int>(exact_->result(kernel::BrokenCode))) {
      outcome.broken = dynamics_.invariants[code - 1].span;
    }
    if (details != nullptr) {
      read_details(model_, dynamics_, exact_->record(), *details);
    }
    return outcome;
  }

  const CheckedModel& model_;
  const Dynamics& dynamics_;
  /// One of these is null.
  std::unique_ptr<Interpreter> interpreter_;
  std::unique_ptr<HostStep> exact_;
  std::vector<double> action_;
};

void Violations::add(const Span& place) {
  ++steps;
  add_once(places, place);
}

EpisodePlayer::EpisodePlayer(const CheckedModel& model, const Dynamics& dynamics,
                             const EpisodeOptions& options)
    : model_(model), options_(options),
      recorded_(recorded_episodes(model, options.horizon, options.recording)), start_(model, options.seed),
      stepper_(std::make_unique<Stepper>(model, dynamics, options)) {}
EpisodePlayer::EpisodePlayer(EpisodePlayer&& other) noexcept = default;
EpisodePlayer::~EpisodePlayer() = default;

PlayedEpisode EpisodePlayer::play(int number, const Actor& actor) {
  Random random(std::rotl(options_.seed, 32) ^ static_cast<std::uint64_t>(number));
  PlayedEpisode episode;
  std::vector<Step> steps;
  std::vector<double> state = model_.initial_state;
  double weight = 1;
  Outcome outcome;
  outcome.terminal = start_.is_terminal(number);
  for (int step = 0; step < options_.horizon && !outcome.terminal; ++step, weight *= model_.discount) {
    const std::span<const double> action = actor(step, options_.observes ? outcome.observation : state);
    Step* record =
        number < recorded_ ? &steps.emplace_back(Step{state, {action.begin(), action.end()}}) : nullptr;
    outcome = stepper_->advance(state, action, step, random, options_.recording.details ? record : nullptr);
    episode.discounted_return += weight * outcome.reward;
    if (outcome.illegal) {
      episode.illegal.add(*outcome.illegal);
    }
    if (outcome.broken) {
      episode.broken.add(*outcome.broken);
      stepper_->count_breaks(*outcome.broken, episode.breaks);
    }
    ++episode.steps;
    if (record != nullptr) {
      record->reward = outcome.reward;
    }
  }
  if (number < recorded_) {
    episode.trajectory = {std::move(steps), std::move(state), episode.discounted_return};
  }
  return episode;
}

void EvaluationBuilder::add(PlayedEpisode episode) {
  const double gap = episode.discounted_return - evaluation_.mean;
  evaluation_.mean += gap / ++evaluation_.episodes;
  squares_ += gap * (episode.discounted_return - evaluation_.mean);
  evaluation_.precondition_violations += episode.illegal.steps;
  evaluation_.invariant_violations += episode.broken.steps;
  steps_ += episode.steps;
  breaks_.resize(std::max(breaks_.size(), episode.breaks.size()));
  std::ranges::transform(episode.breaks, breaks_, breaks_.begin(), std::plus());
  note(episode.illegal, "an action broke this constraint");
  note(episode.broken, "a state broke this invariant");
  if (episode.trajectory) {
    evaluation_.trajectories.push_back(std::move(*episode.trajectory));
  }
}

bool EvaluationBuilder::wants_more() {
  constexpr double kReportSeconds = 0.1;
  const int done = evaluation_.episodes;
  if (done == 0 || done >= options_.episodes) {
    return done < options_.episodes;
  }
  const double now = clock_.now();
  first_end_ = first_end_.value_or(now);
  const double seconds = now - *first_end_;
  if (done > 1 && seconds > options_.most_seconds) {
    return false;
  }
  if (options_.recording.monitor == nullptr || seconds < next_report_) {
    return true;
  }
  next_report_ = seconds + kReportSeconds;
  return options_.recording.monitor->proceed(done, options_.episodes, seconds);
}

void EvaluationBuilder::note(const Violations& violations, const char* message) {
  for (const Span& place : violations.places) {
    if (add_once(noted_, place)) {
      evaluation_.broken.push_back(model_.quote(place, message));
    }
  }
}

Evaluation EvaluationBuilder::finish() {
  const double count = evaluation_.episodes;
  evaluation_.standard_error = count > 1 ? std::sqrt(squares_ / (count - 1) / count) : 0;
  for (std::size_t i = 0; i < breaks_.size(); ++i) {
    if (breaks_[i] > 0) {
      const Span& place = dynamics_.invariants[i].span;
      evaluation_.broken_invariants.push_back(
          {model_.place(place), breaks_[i], static_cast<double>(breaks_[i]) / static_cast<double>(steps_)});
    }
  }
  if (options_.recording.details) {
    add_bounds(model_, dynamics_, evaluation_);
  }
  return std::move(evaluation_);
}

Evaluation play_episodes(const CheckedModel& model, const Dynamics& dynamics, const Actor& actor,
                         const EpisodeOptions& options, const Clock& clock) {
  EpisodePlayer player(model, dynamics, options);
  EvaluationBuilder builder(model, dynamics, options, clock);
  for (int episode = 0; builder.wants_more(); ++episode) {
    builder.add(player.play(episode, actor));
  }
  return builder.finish();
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

void check_values(const CheckedModel& model, const Encoding& encoding, std::span<const double> values,
                  const char* what, bool relaxed) {
  if (static_cast<int>(values.size()) != encoding.flat_size()) {
    throw Error(Error::Kind::Usage, std::string("the ") + what + " has " + std::to_string(values.size()) +
                                        " values, but the model has " + std::to_string(encoding.flat_size()));
  }
  for (const Field& field : encoding.fields()) {
    const double most = field.kind == ValueKind::Bool ? 1 : field.width - 1;
    for (int ground = 0; ground < field.count; ++ground) {
      const double value = values[field.flat_offset + ground];
      const bool whole = field.is_continuous(relaxed) || value == std::floor(value);
      if (std::isnan(value) || !whole ||
          (field.slot_kind() == ValueKind::Bool && (value < 0 || value > most))) {
        throw Error(Error::Kind::Input, std::string("the ") + what + " gives '" +
                                            model.ground_name(field.fluent, ground) +
                                            "' a value that its type does not have");
      }
    }
  }
}

} // namespace gradplan
