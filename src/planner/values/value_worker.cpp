#include "planner/values/value_worker.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>
#include <numeric>

namespace gradplan {

void Returns::add(const Returns& other) {
  episodes += other.episodes;
  sum += other.sum;
  squares += other.squares;
  illegal += other.illegal;
  broken += other.broken;
}

Score Returns::score() const {
  if (episodes == 0 || !std::isfinite(sum + illegal + broken)) {
    return {};
  }
  const double mean = sum / episodes;
  return {illegal / episodes, broken / episodes, mean, mean,
          std::sqrt(std::max(squares / episodes - mean * mean, 0.0))};
}

ValueWorker::ValueWorker(const DecisionModel& model, std::uint64_t seed)
    : network(model.transition.parts), model_(model), lanes_(model.lanes()), random_(seed),
      noise_(static_cast<unsigned>(random_.seed())), values_(model), sampled_(*model.sampled),
      trainer_(network), archive_(model.size()), states_(model.size(), lanes_),
      parameters_(TileStep::kFirstParameter + model.actions.parameters(), lanes_), steps_left_(lanes_),
      episodes_(lanes_), steps_(std::size_t{1} * kLearner.most_window * lanes_),
      features_(steps_.size() * 2 * model.size()), last_features_(model.size()), state_(model.size()),
      order_(2 * steps_.size()) {}

void ValueWorker::begin() {
  std::ranges::fill(steps_left_, 0);
  std::ranges::fill(episodes_, Episode());
  returns_ = {};
  archive_.age();
}

void ValueWorker::start_episode(int lane, const Root& root, bool explores) {
  StateArchive::Start start = explores && random_.chance(kExploring.archive_starts.at(model_.numbers))
                                  ? archive_.pick(random_)
                                  : StateArchive::Start();
  if (start.state.empty()) {
    model_.transition.compact(root.state(random_.below(root.count)), state_);
    start = {state_, root.steps};
  } else if (start.steps < root.steps && random_.chance(kExploring.earlier_starts)) {
    // As if it had been reached sooner, as a better policy may.
    start.steps += random_.below(root.steps - start.steps);
  }
  // Lanes that began together would stay at the same step, and each window would hold only a few of the
  // steps.
  if (explores && episodes_[lane].ended++ == 0) {
    start.steps = 1 + random_.below(start.steps);
  }
  states_.set_lane(lane, start.state);
  steps_left_[lane] = std::min(start.steps, root.steps);
  const double temperature =
      explores ? random_.log_between(kExploring.least_temperature, kExploring.most_temperature) : 0;
  const double randomness = explores && random_.chance(kExploring.random_episodes)
                                ? random_.log_between(kExploring.least_randomness, 1)
                                : 0;
  episodes_[lane] = {.temperature = static_cast<float>(temperature),
                     .randomness = static_cast<float>(randomness),
                     .ended = episodes_[lane].ended,
                     .returns = {}};
}

int ValueWorker::choose(int lane, int best) {
  // Heavy tails, so that every action is tried at times. Actions with the same effect count as one.
  const auto spread =
      random_.chance(episodes_[lane].randomness)
          ? 1e30F
          : static_cast<float>(episodes_[lane].temperature * std::max(scale_, 1e-6F) / random_.uniform());
  const auto salt = static_cast<std::uint32_t>(random_.seed());
  const ActionValues::Entry& top = values_.at(best, lane);
  int chosen = best;
  float highest = -1;
  for (int action = 0; action < values_.count(); ++action) {
    const ActionValues::Entry& entry = values_.at(action, lane);
    const std::uint32_t mixed = (entry.effect ^ salt) * 0x85EBCA6BU;
    const float noisy = entry.value - top.value +
                        spread * 0x1p-32F * static_cast<float>((mixed ^ (mixed >> 15U)) * 0xC2B2AE35U);
    if (entry.fault == top.fault && noisy > highest && noisy >= 0) {
      highest = noisy;
      chosen = action;
    }
  }
  return chosen;
}

void ValueWorker::advance() {
  sampled_.run_lanes(states_, parameters_, ++noise_);
  std::copy_n(sampled_.record(0, DecisionStep::Next), model_.size() * lanes_, states_[0]);
}

std::optional<double> ValueWorker::end_of_episode(int lane, double discount) {
  Episode& episode = episodes_[lane];
  const float reward = sampled_.record(0, DecisionStep::Reward)[lane];
  bool is_idle = !breaks(lane);
  for (int action = 1; action < values_.count() && is_idle; ++action) {
    is_idle = values_.at(action, lane).effect == 0;
  }
  const bool was_idle = episode.idle_steps >= kLearner.idle_steps;
  if (was_idle && (!is_idle || reward != episode.idle_reward)) {
    ++woke_;
  }
  episode.idle_steps = is_idle ? (reward == episode.idle_reward ? episode.idle_steps + 1 : 1) : 0;
  episode.idle_reward = reward;
  const int left = --steps_left_[lane];
  const int alive = model_.transition.alive;
  if (left == 0 || (alive >= 0 && states_[alive][lane] == 0)) {
    stayed_idle_ += episode.idle_steps >= 4 * kLearner.idle_steps && left == 0 ? 1 : 0;
    steps_left_[lane] = 0;
    return 0;
  }
  if (episode.idle_steps == kLearner.idle_steps &&
      stayed_idle_ >= kLearner.idle_proofs + kLearner.proofs_per_exception * woke_ &&
      !random_.chance(kLearner.idle_checks)) {
    steps_left_[lane] = 0;
    return reward * discounted_length(discount, left);
  }
  return std::nullopt;
}

void ValueWorker::play(const Root& root, int window, double discount) {
  window_ = window;
  discount_ = discount;
  steps_.resize(std::size_t{1} * window * lanes_);
  totals_ = {.steps = window * lanes_};
  for (int tick = 0; tick < window_; ++tick) {
    for (int lane = 0; lane < lanes_; ++lane) {
      if (steps_left_[lane] == 0) {
        start_episode(lane, root, true);
      }
    }
    values_.evaluate(network, states_, steps_left_);
    for (int lane = 0; lane < lanes_; ++lane) {
      const int best = values_.best(lane);
      const int chosen = choose(lane, best);
      parameters_.set_lane(lane, values_.parameters(chosen, lane), TileStep::kFirstParameter);
      const std::span<const Feature> features = model_.features(states_[0], lane, room(tick * lanes_ + lane));
      archive_.offer(states_, lane, features, steps_left_[lane], random_);
      network.prepare({features, steps_left_[lane]}, base_);
      steps_[tick * lanes_ + lane] = {.steps = steps_left_[lane],
                                      .state_features = static_cast<int>(features.size()),
                                      .state_value = network.value(base_),
                                      .best_value = values_.at(best, lane).value,
                                      .regret =
                                          values_.at(best, lane).value - values_.at(chosen, lane).value};
    }
    TileStep& expected = values_.expected();
    expected.run_lanes(states_, parameters_);
    advance();
    for (int lane = 0; lane < lanes_; ++lane) {
      Step& step = steps_[tick * lanes_ + lane];
      const std::span<Feature> rest = room(tick * lanes_ + lane).subspan(model_.size());
      step.afterstate_features =
          static_cast<int>(model_.features(expected.record(0, DecisionStep::Next), lane, rest).size());
      const float mean = expected.record(0, DecisionStep::Reward)[lane];
      const float reward = sampled_.record(0, DecisionStep::Reward)[lane];
      const std::optional<double> end = end_of_episode(lane, discount);
      step.afterstate_value = step.best_value - step.regret - mean;
      step.surprise =
          reward - mean + static_cast<float>(discount * end.value_or(0)) - (breaks(lane) ? break_price : 0);
      step.is_last = end.has_value();
      totals_.rewards += std::isfinite(reward) ? reward : 0;
      totals_.absolute_rewards += std::isfinite(reward) ? std::abs(reward) : 0;
      totals_.greedy_steps += step.regret == 0 ? 1 : 0;
      totals_.breaks += step.regret == 0 && breaks(lane) ? 1 : 0;
    }
  }
}

void ValueWorker::set_targets() {
  const auto discount = static_cast<float>(discount_);
  const auto lambda = kLearner.lambda;
  for (int lane = 0; lane < lanes_; ++lane) {
    network.prepare({model_.features(states_[0], lane, last_features_), steps_left_[lane]}, base_);
    float next_value = network.value(base_);
    float next_target = next_value;
    for (int tick = window_ - 1; tick >= 0; --tick) {
      Step& step = steps_[tick * lanes_ + lane];
      if (step.is_last) {
        next_value = next_target = 0;
      }
      step.afterstate_target = step.surprise + discount * next_target;
      // The part that is due to the draw is mostly noise, and is passed on with less weight.
      const float drawn = step.surprise + discount * next_value - step.afterstate_value;
      const float gain =
          lambda * (discount * (next_target - next_value) + (step.is_last ? 1 : kLearner.draw_share) * drawn);
      step.state_target = step.best_value + (step.regret > 0 ? std::max(gain - step.regret, 0.0F) : gain);
      next_value = step.state_value;
      next_target = step.state_target;
    }
  }
}

void ValueWorker::fit(float rate) {
  set_targets();
  double squares = 0;
  for (const Step& step : steps_) {
    const double distance = step.state_target - ValueTrainer::offset(network, step.steps);
    squares += std::isfinite(distance) ? distance * distance : 0;
  }
  const auto scale = static_cast<float>(std::sqrt(squares / static_cast<double>(steps_.size())));
  scale_ = std::max(0.9F * scale_ + 0.1F * scale, 0.5F * scale);
  if (scale_ == 0) {
    return;
  }
  order_.resize(2 * steps_.size());
  std::iota(order_.begin(), order_.end(), 0);
  for (int i = 0; i < std::ssize(order_); ++i) {
    std::swap(order_[i], order_[i + random_.below(static_cast<int>(order_.size()) - i)]);
    const Step& step = steps_[order_[i] / 2];
    const bool is_afterstate = order_[i] % 2 == 1;
    const std::span<const Feature> features =
        is_afterstate ? room(order_[i] / 2).subspan(model_.size(), step.afterstate_features)
                      : room(order_[i] / 2).first(step.state_features);
    const float target = is_afterstate ? step.afterstate_target : step.state_target;
    if (std::isfinite(target + (is_afterstate ? step.afterstate_value : step.state_value))) {
      trainer_.add(network, {features, step.steps - (is_afterstate ? 1 : 0), is_afterstate}, target, scale_);
    }
    if (trainer_.samples() >= kValues.batch.at(model_.numbers)) {
      trainer_.update(network, rate, scale_);
    }
  }
}

bool ValueWorker::test(const ValueNetwork& tested, const Root& root, int episodes) {
  const auto is_done = [&](const Episode& episode) { return episode.ended >= episodes; };
  for (int tick = 0; tick < kLearner.least_window && !std::ranges::all_of(episodes_, is_done); ++tick) {
    for (int lane = 0; lane < lanes_; ++lane) {
      if (steps_left_[lane] == 0) {
        start_episode(lane, root, false);
      }
    }
    values_.evaluate(tested, states_, steps_left_);
    for (int lane = 0; lane < lanes_; ++lane) {
      parameters_.set_lane(lane, values_.parameters(values_.best(lane), lane), TileStep::kFirstParameter);
    }
    advance();
    for (int lane = 0; lane < lanes_; ++lane) {
      Episode& episode = episodes_[lane];
      Returns& own = episode.returns;
      own.sum += episode.weight * sampled_.record(0, DecisionStep::Reward)[lane];
      own.illegal += sampled_.record(0, DecisionStep::Illegal)[lane];
      own.broken += sampled_.record(0, DecisionStep::Broken)[lane];
      episode.weight *= model_.discount;
      // Each lane counts as many episodes, or short ones would count more often.
      if (const std::optional<double> rest = end_of_episode(lane, model_.discount);
          rest && episode.ended++ < episodes) {
        const double total = own.sum + episode.weight * *rest;
        returns_.add({1, total, total * total, own.illegal, own.broken});
      }
    }
  }
  return std::ranges::all_of(episodes_, is_done);
}

void ValueWorker::roll_out(const ValueNetwork& tested, const Root& root, std::span<const float> actions,
                           std::span<double> totals) {
  const int depth = std::min(kRollouts.depth, root.steps - 1);
  const int first_state = random_.below(root.count);
  const unsigned first_noise = noise_;
  const std::size_t width = actions.size() / totals.size();
  for (std::size_t action = 0; action < totals.size(); ++action) {
    noise_ = first_noise;
    for (int lane = 0; lane < lanes_; ++lane) {
      model_.transition.compact(root.state((first_state + lane) % root.count), state_);
      states_.set_lane(lane, state_);
      parameters_.set_lane(lane, actions.subspan(action * width, width), TileStep::kFirstParameter);
    }
    const auto add = [&](double weight, const auto& of_lane) {
      for (int lane = 0; lane < lanes_; ++lane) {
        totals[action] += weight * of_lane(lane) / lanes_;
      }
    };
    double weight = 1;
    for (int step = 1; step <= std::max(depth, 1); ++step) {
      advance();
      add(weight, [&](int lane) {
        return sampled_.record(0, DecisionStep::Reward)[lane] - (breaks(lane) ? break_price : 0);
      });
      weight *= model_.discount;
      if (depth == 0) {
        break;
      }
      std::ranges::fill(steps_left_, root.steps - step);
      values_.evaluate(tested, states_, steps_left_);
      if (step == depth) {
        add(weight, [&](int lane) { return values_.at(values_.best(lane), lane).value; });
      }
      for (int lane = 0; lane < lanes_ && step < depth; ++lane) {
        parameters_.set_lane(lane, values_.parameters(values_.best(lane), lane), TileStep::kFirstParameter);
      }
    }
  }
}

} // namespace gradplan
