#include "planner/values/action_values.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace gradplan {
namespace {

constexpr float kIllegalFault = 1000;

std::uint32_t hash_effect(std::uint32_t hash, std::uint32_t word) {
  return std::rotl((hash ^ word) * 0x9E3779B1U, 15);
}

} // namespace

ActionValues::ActionValues(const DecisionModel& model)
    : model_(model), lanes_(model.lanes()),
      count_(model.actions.listed() + static_cast<int>(model.actions.combinations().size())),
      expected_(model.expected), entries_(std::size_t{1} * (count_ + 2) * lanes_), sums_(count_),
      usual_(model.size(), lanes_), bases_(lanes_), usual_values_(lanes_), goes_on_(lanes_),
      features_(std::size_t{1} * model.size() * lanes_), feature_counts_(lanes_), gains_(count_),
      before_(lanes_), parameters_(model.actions.parameters()), is_changed_(parameters_.size()) {
  for (std::size_t i = 0; i < model.actions.combinations().size(); ++i) {
    combinations_.emplace_back(TileStep::kFirstParameter + model.actions.parameters(), lanes_);
  }
}

void ActionValues::value_default(const ValueNetwork& network, const Tile& states,
                                 std::span<const int> steps) {
  expected_.run_rows(states, model_.actions.rows_from(0), 1);
  std::copy_n(expected_.record(0, DecisionStep::Next), model_.size() * lanes_, usual_[0]);
  for (int lane = 0; lane < lanes_; ++lane) {
    network.prepare({model_.features(usual_[0], lane, features_), steps[lane] - 1, true}, bases_[lane]);
    usual_values_[lane] = network.value(bases_[lane]);
    goes_on_[lane] = steps[lane] > 1 || model_.transition.has_random_result ? 1 : 0;
  }
  value_row(network, 0, 0);
}

void ActionValues::value_row(const ValueNetwork& network, int row, int action) {
  const int size = model_.size();
  const float* next = expected_.record(row, DecisionStep::Next);
  std::ranges::fill(feature_counts_, 0);
  for (int slot = 0; slot < size; ++slot, next += lanes_) {
    const float* usual = usual_[slot];
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits that differ are compared again as numbers.
    if (std::memcmp(next, usual, lanes_ * sizeof(float)) != 0) {
      for (int lane = 0; lane < lanes_; ++lane) {
        features_[lane * size + feature_counts_[lane]] = {slot, next[lane]};
        feature_counts_[lane] += next[lane] != usual[lane] ? 1 : 0;
      }
    }
  }
  const int alive = model_.transition.alive;
  const float* rewards = expected_.record(row, DecisionStep::Reward);
  const float* illegal = expected_.record(row, DecisionStep::Illegal);
  const float* broken = expected_.record(row, DecisionStep::Broken);
  for (int lane = 0; lane < lanes_; ++lane) {
    const std::span changes =
        std::span(features_).subspan(std::size_t{1} * lane * size, feature_counts_[lane]);
    std::uint32_t effect = 0;
    for (auto& [slot, value] : changes) {
      effect = hash_effect(effect + slot + 1, std::bit_cast<std::uint32_t>(value));
      value = model_.feature(slot, value) - model_.feature(slot, usual_[slot][lane]);
    }
    const bool ends = goes_on_[lane] == 0 || (alive >= 0 && !model_.transition.has_random_result &&
                                              expected_.record(row, DecisionStep::Next + alive)[lane] == 0);
    const float later = changes.empty() || ends ? usual_values_[lane] : network.value(bases_[lane], changes);
    const float value = rewards[lane] + (ends ? 0 : later);
    const float fault =
        illegal[lane] != 0 || !std::isfinite(value) ? kIllegalFault : (broken[lane] != 0 ? 1.0F : 0);
    entry(action, lane) = {value, fault, effect};
  }
}

void ActionValues::value_listed(const ValueNetwork& network, const Tile& states) {
  const int listed = model_.actions.listed();
  for (int first = 1; first < listed; first += expected_.most_rows()) {
    const int rows = std::min(expected_.most_rows(), listed - first);
    expected_.run_rows(states, model_.actions.rows_from(first), rows);
    for (int row = 0; row < rows; ++row) {
      value_row(network, row, first + row);
    }
  }
}

void ActionValues::combine(int lane) {
  const ActionSet& actions = model_.actions;
  auto end = gains_.begin();
  for (int action = 1; action < actions.listed(); ++action) {
    *end = action;
    end += at(action, lane).beats(at(0, lane)) || at(0, lane).fault > 0 ? 1 : 0;
  }
  const auto is_worse = [&](int a, int b) { return at(b, lane).beats(at(a, lane)); };
  std::make_heap(gains_.begin(), end, is_worse);
  std::ranges::copy(actions.row(0), parameters_.begin());
  std::ranges::fill(is_changed_, 0);
  int made = 0;
  for (std::size_t i = 0; i < combinations_.size(); ++i) {
    while (made < actions.combinations()[i] && end != gains_.begin()) {
      std::pop_heap(gains_.begin(), end--, is_worse);
      if (const ActionSet::Change& change = actions.change(*end);
          std::exchange(is_changed_[change.fluent], 1) == 0) {
        actions.apply(change, 1 / static_cast<float>(++made), parameters_);
      }
    }
    combinations_[i].set_lane(lane, parameters_, TileStep::kFirstParameter);
  }
}

void ActionValues::value_combinations(const ValueNetwork& network, const Tile& states) {
  for (int i = 0; i < std::ssize(combinations_); ++i) {
    expected_.run_lanes(states, combinations_[i]);
    value_row(network, 0, model_.actions.listed() + i);
  }
}

void ActionValues::evaluate(const ValueNetwork& network, const Tile& states, std::span<const int> steps) {
  value_default(network, states, steps);
  value_listed(network, states);
  for (int lane = 0; lane < lanes_ && !combinations_.empty(); ++lane) {
    combine(lane);
  }
  value_combinations(network, states);
}

void ActionValues::evaluate_mean(const ValueNetwork& network, std::span<const Tile> tiles,
                                 std::span<const int> steps) {
  const float share = 1 / static_cast<float>(tiles.size() * lanes_);
  const auto average = [&](int first, int last, const auto& value) {
    for (const Tile& states : tiles) {
      value_default(network, states, steps);
      (this->*value)(network, states);
      for (int i = first * lanes_; i < last * lanes_; ++i) {
        sums_[i / lanes_].value += share * entries_[i].value;
        sums_[i / lanes_].fault += share * entries_[i].fault;
        sums_[i / lanes_].effect = hash_effect(sums_[i / lanes_].effect, entries_[i].effect);
      }
    }
    for (int i = 0; i < last * lanes_; ++i) {
      entries_[i] = sums_[i / lanes_];
    }
  };
  std::ranges::fill(sums_, Entry());
  average(0, model_.actions.listed(), &ActionValues::value_listed);
  if (!combinations_.empty()) {
    for (int lane = 0; lane < lanes_; ++lane) {
      combine(lane);
    }
    average(model_.actions.listed(), count_, &ActionValues::value_combinations);
  }
}

void ActionValues::try_move(const ValueNetwork& network, const Tile& states, const ActionSet::Number& number,
                            float move, Tile& parameters) {
  const std::span values(parameters[TileStep::kFirstParameter + number.slot], lanes_);
  std::ranges::copy(values, before_.begin());
  for (float& value : values) {
    value = std::clamp(value + move, number.lower, number.upper);
  }
  expected_.run_lanes(states, parameters);
  value_row(network, 0, count_ + 1);
  for (int lane = 0; lane < lanes_; ++lane) {
    if (at(count_ + 1, lane).beats(at(count_, lane))) {
      entry(count_, lane) = at(count_ + 1, lane);
    } else {
      values[lane] = before_[lane];
    }
  }
}

void ActionValues::refine(const ValueNetwork& network, const Tile& states, std::span<const int> steps,
                          Tile& parameters) {
  if (model_.actions.numbers().empty()) {
    return;
  }
  value_default(network, states, steps);
  expected_.run_lanes(states, parameters);
  value_row(network, 0, count_);
  for (int halvings = 1; halvings <= kActions.refinements; ++halvings) {
    for (const ActionSet::Number& number : model_.actions.numbers()) {
      const float part = std::ldexp(number.spacing, -halvings);
      if (const float move = number.is_whole ? std::round(part) : part; move > 0) {
        try_move(network, states, number, move, parameters);
        try_move(network, states, number, -move, parameters);
      }
    }
  }
}

int ActionValues::best(int lane) const {
  int best = 0;
  for (int action = 1; action < count_; ++action) {
    best = at(action, lane).beats(at(best, lane)) ? action : best;
  }
  return best;
}

std::span<const float> ActionValues::parameters(int action, int lane) {
  if (action < model_.actions.listed()) {
    return model_.actions.row(action);
  }
  combinations_[action - model_.actions.listed()].get_lane(lane, parameters_, TileStep::kFirstParameter);
  return parameters_;
}

} // namespace gradplan
