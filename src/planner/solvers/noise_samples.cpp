#include "planner/solvers/noise_samples.hpp"

#include "compiler/programs/simulation.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {
namespace {

/// A quantile is taken this many standard errors on the safe side, so that other noise keeps the confidence
/// too.
constexpr double kStandardErrors = 1.5;

std::vector<Value> step_outputs(const GroundModel& ground) {
  std::vector<Value> outputs = map_to_vector(ground.states, &GroundState::next);
  outputs.insert(outputs.end(), {ground.reward, ground.terminal});
  for (const GroundConstraint& constraint : ground.constraints) {
    // Execution corrects what an action misses by rounding.
    const bool is_tolerant =
        constraint.margin && !constraint.is_range && (constraint.equality || !constraint.invariant);
    const Value margin = constraint.equality ? -abs(constraint.margin) : constraint.margin;
    outputs.insert(outputs.end(),
                   {constraint.guard, is_tolerant ? less_equal(-margin, 1e-7) : constraint.holds,
                    margin ? margin : constraint.holds});
  }
  return outputs;
}

} // namespace

NoiseSamples::NoiseSamples(const GroundModel& ground, const Start& start, int samples, double confidence,
                           std::uint64_t seed)
    : ground_(ground), start_(start), samples_(samples), risk_(1 - confidence),
      data_(start.horizon, Columns(ground.data.size(), samples + 1)), decoder_(ground.decoded),
      step_(step_outputs(ground)), states_(ground.states.size(), samples + 1),
      parameters_(ground.actions.size(), samples + 1), actions_(parameters_),
      results_(ground.states.size() + Constraints + OutcomeCount * ground.constraints.size(), samples + 1),
      alive_(samples + 1) {
  KnownData known(ground);
  Random random(seed);
  for (int lane = 0; lane <= samples; ++lane) {
    known.start(start.state);
    for (Columns& step : data_) {
      known.step(step, lane, lane < samples ? &random : nullptr);
    }
  }
}

void NoiseSamples::choose_parameters(int step, std::span<const double> steps, const Feedback& feedback) {
  const std::size_t width = ground_.slots.size();
  for (std::size_t i = 0; i < width; ++i) {
    std::fill_n(parameters_[i], samples_ + 1, steps[step * width + i]);
  }
  for (std::size_t i = 0; i < feedback.links.size(); ++i) {
    const auto [output, read] = feedback.links[i];
    const auto state = std::ranges::find(ground_.states, feedback.states[read], &GroundState::slot);
    const double gain = feedback.gains[step * feedback.links.size() + i];
    const double expected = feedback.expected[step * feedback.states.size() + read];
    for (int lane = 0; lane <= samples_ && gain != 0 && state != ground_.states.end(); ++lane) {
      parameters_[output][lane] += gain * (states_[state - ground_.states.begin()][lane] - expected);
    }
  }
  for (std::size_t i = 0; i < width; ++i) {
    for (double& value : std::span(parameters_[i], samples_ + 1)) {
      value = std::clamp(value, ground_.slots[i].lower, ground_.slots[i].upper);
    }
  }
}

template <class Visit>
void NoiseSamples::simulate(std::span<const double> steps, const Feedback& feedback, const Visit& visit) {
  const int lanes = samples_ + 1;
  std::ranges::fill(alive_, 1);
  for (std::size_t i = 0; i < ground_.states.size(); ++i) {
    std::fill_n(states_[i], lanes, start_.state[ground_.states[i].slot]);
  }
  for (int step = 0; step < start_.horizon; ++step) {
    choose_parameters(step, steps, feedback);
    for (LaneEvaluator* evaluator : {&decoder_, &step_}) {
      evaluator->bind(Array::State, states_);
      evaluator->bind(Array::Parameter, parameters_);
      evaluator->bind(Array::Action, actions_);
      evaluator->bind(Array::Tape, data_[step]);
      evaluator->run(lanes, evaluator == &decoder_ ? actions_ : results_);
    }
    visit(step);
    for (int lane = 0; lane < lanes; ++lane) {
      alive_[lane] = result(Terminal)[lane] == 0 ? alive_[lane] : char{0};
    }
    for (std::size_t i = 0; i < ground_.states.size(); ++i) {
      std::copy_n(results_[i], lanes, states_[i]);
    }
  }
}

Score NoiseSamples::score(std::span<const double> steps, const Feedback& feedback) {
  Score score{0, 0, 0};
  double weight = 1.0 / samples_;
  simulate(steps, feedback, [&](int /*step*/) {
    for (int lane = 0; lane < samples_; ++lane) {
      score.value += alive_[lane] != 0 ? weight * result(Reward)[lane] : 0;
    }
    weight *= start_.discount;
    for (std::size_t i = 0; i < ground_.constraints.size(); ++i) {
      double breaks = 0;
      for (int lane = 0; lane < samples_; ++lane) {
        breaks += alive_[lane] != 0 && outcome(i, Applies)[lane] != 0 && outcome(i, Holds)[lane] == 0 ? 1 : 0;
      }
      const bool is_invariant = ground_.constraints[i].invariant;
      (is_invariant ? score.broken : score.illegal) +=
          std::max(breaks / samples_ - (is_invariant ? risk_ : 0), 0.0);
    }
  });
  return std::isfinite(score.value) ? score : Score();
}

bool NoiseSamples::update_backoffs(std::span<const double> steps, const Feedback& feedback,
                                   Columns& backoffs) {
  const double share = std::max(risk_ - kStandardErrors * std::sqrt(risk_ * (1 - risk_) / samples_), 0.0);
  const auto allowed = static_cast<std::ptrdiff_t>(share * samples_);
  bool has_changed = false;
  std::vector<double> margins;
  simulate(steps, feedback, [&](int step) {
    for (std::size_t i = 0; i < ground_.constraints.size(); ++i) {
      const GroundConstraint& constraint = ground_.constraints[i];
      margins.clear();
      for (int lane = 0; lane < samples_ && constraint.invariant && constraint.margin && !constraint.equality;
           ++lane) {
        if (alive_[lane] != 0 && outcome(i, Applies)[lane] != 0 && !std::isnan(outcome(i, Margin)[lane])) {
          margins.push_back(outcome(i, Margin)[lane]);
        }
      }
      if (std::ssize(margins) <= allowed) {
        continue;
      }
      std::ranges::nth_element(margins, margins.begin() + allowed);
      const double nominal = outcome(i, Margin)[samples_];
      if (const double backoff = nominal - margins[allowed]; std::isfinite(backoff)) {
        const double before = std::exchange(backoffs[i][step], backoff);
        const double tolerance = 0.01 * std::abs(backoff) + 1e-6 * (1 + std::abs(nominal));
        // It matters only where the plan is at the old limit or past the new one.
        has_changed |=
            std::abs(backoff - before) > tolerance && nominal < std::max(backoff, before) + tolerance;
      }
    }
  });
  return has_changed;
}

} // namespace gradplan
