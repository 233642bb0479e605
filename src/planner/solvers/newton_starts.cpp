#include "planner/solvers/newton_starts.hpp"

#include <algorithm>

namespace gradplan {

NewtonStarts::NewtonStarts(SolverContext& context, const SmoothModel& model)
    : context_(context), model_(model), random_(context.search.state.random),
      path_(context.ground, context.search.setup.look_ahead),
      steps_(context.ground.slots.size() * context.search.setup.look_ahead) {
  for (int i = 0; i < std::ssize(context.ground.slots); ++i) {
    if (context.ground.slots[i].kind != ValueKind::Real || model.has_alternatives) {
      choices_.push_back(i);
    }
  }
}

void NewtonStarts::begin(const Solution* previous) {
  count_ = 0;
  suggested_.clear();
  polished_ = {};
  is_warm_ = previous != nullptr && follow(previous->steps, previous->feedback);
}

bool NewtonStarts::is_incumbent_ahead() const {
  return !context_.search.setup.stochastic && context_.solutions.may_be_beaten() &&
         is_worthwhile(context_.search.incumbent.executed_score(), polished_);
}

bool NewtonStarts::has_next(bool is_settled) const {
  if (count_ == 0) {
    return is_warm_ || !model_.has_discrete || context_.search.incumbent.score().is_number();
  }
  const Setup& setup = context_.search.setup;
  // Under noise the population knows more of the return than a model without it.
  const bool has_tried_enough =
      setup.stochastic && count_ >= (setup.is_online() || model_.has_frozen ? 1 : kNewton.patience);
  return is_incumbent_ahead() || (!is_settled && !has_tried_enough);
}

bool NewtonStarts::follow(std::span<const double> steps, const Feedback& feedback) {
  barrier_ = kNewton.warm_barrier;
  simulates_ = false;
  const Score score = context_.solutions.player().play(context_.search.start, steps, feedback, &path_);
  return score.is_number() && score.illegal == 0;
}

void NewtonStarts::rest() {
  const Start& start = context_.search.start;
  const GroundModel& ground = context_.ground;
  path_.steps = start.horizon;
  for (std::size_t i = 0; i < ground.states.size(); ++i) {
    std::fill_n(path_.states[i], start.horizon, start.state[ground.states[i].slot]);
  }
  for (std::size_t i = 0; i < ground.slots.size(); ++i) {
    std::fill_n(path_.actions[i], start.horizon, ground.slots[i].default_value);
  }
  barrier_ = kNewton.cold_barrier;
  simulates_ = false;
}

void NewtonStarts::draw_actions(int first, int last) {
  const double change = random_.log_between(1.0 / path_.steps, 0.5);
  const double reach = std::min(random_.log_between(0.2, 3), 1.0);
  for (std::size_t i = 0; i < context_.ground.slots.size(); ++i) {
    const PlanSlot& slot = context_.ground.slots[i];
    const auto [lower, upper] = slot.start_range();
    double value = 0;
    for (int step = first; step < last; ++step) {
      value = step == first || random_.chance(change)
                  ? std::lerp(slot.default_value, random_.between(lower, upper), reach)
                  : value;
      path_.actions[i][step] = value;
    }
  }
}

/// Local minima often differ only in when something happens, such as by one more swing of a pendulum. So a
/// run of steps is cut out, repeated or drawn again. The states need not follow from the actions.
bool NewtonStarts::vary(const Solution& best) {
  if (!follow(best.steps, best.feedback) || path_.steps < 2) {
    return false;
  }
  const int length = static_cast<int>(random_.log_between(1, path_.steps / 2.0 + 1));
  const int first = random_.below(random_.below(path_.steps - length) + 1);
  const double choice = random_.uniform();
  const auto shift = [&](Columns& columns, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<double> rest(columns[i] + first, columns[i] + path_.steps);
      if (choice < 0.5) {
        const double last = rest.back();
        std::fill(std::shift_left(rest.begin(), rest.end(), length), rest.end(), last);
      } else {
        std::shift_right(rest.begin(), rest.end(), length);
      }
    }
  };
  if (choice < 0.7) {
    shift(path_.states, context_.ground.states.size());
    shift(path_.actions, context_.ground.slots.size());
    for (std::size_t i = 0; i < context_.ground.states.size(); ++i) {
      path_.states[i][0] = context_.search.start.state[context_.ground.states[i].slot];
    }
  } else {
    draw_actions(first, first + length);
  }
  barrier_ = random_.log_between(kNewton.warm_barrier, kNewton.cold_barrier);
  return true;
}

/// A discrete move is judged only after the real actions have adapted to it.
bool NewtonStarts::change_choices(const Solution& best) {
  const int horizon = context_.search.start.horizon;
  const std::size_t width = context_.ground.slots.size();
  std::copy_n(best.steps.begin(), horizon * width, steps_.begin());
  const int index = choices_[random_.below(static_cast<int>(choices_.size()))];
  const PlanSlot& slot = context_.ground.slots[index];
  const int first = random_.below(horizon);
  const int length = random_.chance(0.5) ? 1 : static_cast<int>(random_.log_between(1, horizon / 2.0 + 1));
  const int last = std::min(first + length, horizon);
  const double before = steps_[first * width + index];
  double value = before > 0.5 ? 0 : 1;
  if (slot.kind == ValueKind::Object) {
    value = 3 * value - 1; // An enum takes its highest slot.
  } else if (slot.kind == ValueKind::Int) {
    value = std::clamp(before + (random_.chance(0.5) ? 1 : -1), slot.lower, slot.upper);
  } else if (slot.kind == ValueKind::Real) {
    const auto [lower, upper] = slot.start_range();
    value = before != slot.default_value ? slot.default_value : random_.between(lower, upper);
  }
  const bool delays = last < horizon && random_.chance(0.3);
  for (int step = first; step < last; ++step) {
    double& own = steps_[step * width + index];
    own = delays ? std::exchange(steps_[(step + 1) * width + index], own) : value;
  }
  return follow(steps_, Feedback());
}

bool NewtonStarts::choose(bool is_settled) {
  const Search& search = context_.search;
  const bool is_first = count_++ == 0;
  if (is_first && (is_warm_ || !model_.has_discrete)) {
    kind_ = is_warm_ ? Kind::Polishing : Kind::Independent;
    if (!is_warm_) {
      rest();
    }
    return true;
  }
  if (is_first || is_settled || is_incumbent_ahead()) {
    kind_ = Kind::Polishing;
    polished_ = search.incumbent.executed_score();
    return follow(search.incumbent.policy(search.start.horizon), Feedback());
  }
  kind_ = Kind::Related;
  if (!suggested_.empty()) {
    return follow(std::exchange(suggested_, {}), Feedback());
  }
  const Solution* best = context_.solutions.best();
  // The first starts are independent, since they show whether there are several minima.
  const int turn = count_ <= kNewton.least_minima && !model_.has_frozen ? 0 : count_ % 4;
  if (best != nullptr && (turn % 2 == 1 || (turn == 0 && has_choices()))) {
    return choices_.empty() ? vary(*best) : change_choices(*best);
  }
  if (search.incumbent.score().is_number() && (model_.has_frozen || turn == 2)) {
    PlanPopulation& population = context_.population;
    return follow(population.policy(random_.below(population.size())), Feedback());
  }
  kind_ = Kind::Independent;
  rest();
  draw_actions(0, path_.steps);
  barrier_ = random_.log_between(kNewton.warm_barrier, kNewton.cold_barrier);
  simulates_ = random_.chance(kNewton.simulated_share);
  return !model_.has_frozen;
}

} // namespace gradplan
