#include "planner/values/value_network.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

// These loops take most of the learner's time, so the program picks the widest vectors when it loads.
// ThreadSanitizer cannot run the code that picks.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define GRADPLAN_WIDEST __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define GRADPLAN_WIDEST
#endif

namespace gradplan {
namespace {

using Row = ValueNetwork::Row;
constexpr int kWidth = ValueNetwork::kWidth;

[[gnu::always_inline]] inline void add_rows(const Row* rows, std::span<const Feature> features, Row& sums) {
  for (const auto [index, value] : features) {
    for (int i = 0; i < kWidth; ++i) {
      sums.values[i] += value * rows[index].values[i];
    }
  }
}

GRADPLAN_WIDEST void sum_rows(const Row* rows, std::span<const Feature> first,
                              std::span<const Feature> second, Row& result) {
  Row sums;
  add_rows(rows, first, sums);
  add_rows(rows, second, sums);
  result = sums;
}

GRADPLAN_WIDEST float output(const Row* rows, const ValueNetwork::Base& base,
                             std::span<const Feature> changes) {
  Row sums = base.sums;
  add_rows(rows, changes, sums);
  float total = base.offset;
  for (int i = 0; i < kWidth; ++i) {
    total += std::max(sums.values[i], 0.0F) * base.outputs.values[i];
  }
  return total;
}

GRADPLAN_WIDEST void add_to_rows(Row* rows, std::span<const Feature> features, const Row& given) {
  const Row term = given;
  for (const auto [index, value] : features) {
    for (int i = 0; i < kWidth; ++i) {
      rows[index].values[i] += value * term.values[i];
    }
  }
}

/// Turns a base's rows into the gradients by its output weights and by its sums.
GRADPLAN_WIDEST void backpropagate(ValueNetwork::Base& base, float error, float sum_factor) {
  for (int i = 0; i < kWidth; ++i) {
    const float sum = base.sums.values[i];
    base.sums.values[i] = sum > 0 ? sum_factor * error * base.outputs.values[i] : 0;
    base.outputs.values[i] = error * std::max(sum, 0.0F);
  }
}

struct AdamRow {
  Row& weights;
  Row& gradient;
  Row& means;
  Row& squares;
  const Row& mask;
  float rate;
  /// The feature's mean. Its row learns as if that were taken off, which conditions the fit far better.
  float centre;
};

/// Adds to `bias_move` what makes up for the centring.
GRADPLAN_WIDEST void step_row(const AdamRow& row, const Row& __restrict bias_gradient,
                              Row& __restrict bias_move) {
  const Row gradient = std::exchange(row.gradient, Row());
  const Row mask = row.mask;
  Row means = row.means;
  Row squares = row.squares;
  Row weights = row.weights;
  const float rate = row.rate;
  const float centre = row.centre;
  for (int i = 0; i < kWidth; ++i) {
    const float slope = gradient.values[i] - centre * bias_gradient.values[i];
    means.values[i] += (1 - kValues.momentum) * (slope - means.values[i]);
    squares.values[i] += (1 - kValues.decay) * (slope * slope - squares.values[i]);
    const float move =
        rate * mask.values[i] * means.values[i] / std::sqrt(squares.values[i] + kValues.least_square);
    weights.values[i] += move;
    bias_move.values[i] -= centre * move;
  }
  row.means = means;
  row.squares = squares;
  row.weights = weights;
}

GRADPLAN_WIDEST void blend_rows(std::span<Row> rows, const Row* __restrict other, float share) {
  for (Row& row : rows) {
    for (int i = 0; i < kWidth; ++i) {
      row.values[i] += share * (other->values[i] - row.values[i]);
    }
    ++other;
  }
}

} // namespace

ValueNetwork::ValueNetwork(std::span<const int> parts)
    : features_(static_cast<int>(parts.size())), weights_{std::vector<Row>(features_ + Extras)} {
  std::vector<int> sorted(parts.begin(), parts.end());
  std::ranges::sort(sorted);
  const auto middle = std::ranges::equal_range(sorted, sorted[sorted.size() / 2]);
  const bool divides = sorted.back() < kValues.most_parts && 2 * middle.size() <= sorted.size();
  const int own_units = divides ? static_cast<int>(kValues.own_units * kWidth) : 0;
  std::vector<Row> masks(weights_.rows.size());
  for (int row = 0; row < std::ssize(masks); ++row) {
    for (int unit = 0; unit < kWidth; ++unit) {
      const bool reads =
          row >= features_ || unit >= own_units || sorted[unit * features_ / own_units] == parts[row];
      masks[row].values[unit] = reads ? 1 : 0;
    }
  }
  masks_ = std::make_shared<const std::vector<Row>>(std::move(masks));
}

void ValueNetwork::assign(const Weights& weights, std::span<const int> places) {
  std::ranges::transform(places, weights_.rows.begin(),
                         [&](int place) { return place < 0 ? Row() : weights.rows[place]; });
  std::copy_n(weights.rows.end() - Extras, Extras, weights_.rows.end() - Extras);
  weights_.offsets = weights.offsets;
  weights_.level = weights.level;
}

void ValueNetwork::reset(Random& random, double reward, double discount) {
  std::ranges::fill(weights_.rows, Row());
  const auto draw = [&](Row& row, double spread) {
    std::ranges::generate(row.values, [&] { return static_cast<float>(random.between(-spread, spread)); });
  };
  for (int row = 0; row < features_; ++row) {
    draw(weights_.rows[row], kValues.weight_range);
    std::ranges::transform(weights_.rows[row].values, (*masks_)[row].values,
                           weights_.rows[row].values.begin(), std::multiplies());
  }
  draw(weights_.rows[features_ + Bias], kValues.bias_range);
  double total = 0;
  for (int steps = 1; steps <= kMostSteps; ++steps) {
    total = reward + discount * total;
    weights_.offsets[std::bit_width<unsigned>(steps - 1) + 1] = static_cast<float>(total);
  }
  weights_.offsets[0] = 0;
}

Feature ValueNetwork::knot(int steps) {
  const int index = std::min(static_cast<int>(std::bit_width<unsigned>(steps)), kKnots - 2);
  const int first = (1 << index) / 2;
  return {index, static_cast<float>(steps - first) / static_cast<float>(std::max(first, 1))};
}

std::array<Feature, 4> ValueNetwork::bias_rows(const Input& input) const {
  const auto [index, share] = knot(input.steps);
  return {{{features_ + Bias, 1},
           {features_ + Afterstate, input.is_afterstate ? 1.0F : 0.0F},
           {features_ + BiasKnots + index, 1 - share},
           {features_ + BiasKnots + index + 1, share}}};
}

std::array<Feature, 3> ValueNetwork::output_rows(int steps) const {
  const auto [index, share] = knot(steps);
  return {{{features_ + Output, std::min(1.0F, static_cast<float>(steps) / kValues.fading_steps)},
           {features_ + OutputKnots + index, 1 - share},
           {features_ + OutputKnots + index + 1, share}}};
}

void ValueNetwork::prepare(const Input& input, Base& base) const {
  sum_rows(weights_.rows.data(), input.features, bias_rows(input), base.sums);
  sum_rows(weights_.rows.data(), output_rows(input.steps), {}, base.outputs);
  base.offset = ValueTrainer::offset(*this, input.steps) + weights_.level;
}

float ValueNetwork::value(const Base& base, std::span<const Feature> changes) const {
  return output(weights_.rows.data(), base, changes);
}

void ValueNetwork::approach(const ValueNetwork& other, float share) {
  blend_rows(weights_.rows, other.weights_.rows.data(), share);
  weights_.level += share * (other.weights_.level - weights_.level);
  for (int index = 0; index < kKnots; ++index) {
    weights_.offsets[index] += share * (other.weights_.offsets[index] - weights_.offsets[index]);
  }
}

ValueTrainer::ValueTrainer(const ValueNetwork& network)
    : gradients_(network.weights_.rows.size()), means_(gradients_), squares_(gradients_),
      sums_(network.features_), centres_(sums_), is_read_(gradients_.size()), missing_(gradients_.size(), 1) {
}

float ValueTrainer::offset(const ValueNetwork& network, int steps) {
  const auto [index, share] = ValueNetwork::knot(steps);
  return (1 - share) * network.weights_.offsets[index] + share * network.weights_.offsets[index + 1];
}

void ValueTrainer::add(ValueNetwork& network, const ValueNetwork::Input& input, float target, float scale) {
  network.prepare(input, base_);
  const float error = target - network.value(base_);
  const auto [index, share] = ValueNetwork::knot(input.steps);
  const auto moved = kValues.offset_rate * (target - base_.offset + network.weights_.level);
  network.weights_.level += kValues.level_rate * error;
  ++samples_;
  for (const Feature& feature : input.features) {
    sums_[feature.index] += feature.value;
  }
  network.weights_.offsets[index] += (1 - share) * moved;
  network.weights_.offsets[index + 1] += share * moved;
  backpropagate(base_, error / scale, 1 / scale);
  const auto spread = [&](std::span<const Feature> rows, const Row& gradient) {
    add_to_rows(gradients_.data(), rows, gradient);
    for (const Feature& row : rows) {
      is_read_[row.index] = 1;
    }
  };
  spread(input.features, base_.sums);
  spread(network.bias_rows(input), base_.sums);
  spread(network.output_rows(input.steps), base_.outputs);
}

void ValueTrainer::update(ValueNetwork& network, float rate, float scale) {
  const int bias = network.features_ + ValueNetwork::Bias;
  const Row bias_gradient = gradients_[bias];
  Row bias_move;
  for (int row = 0; row < std::ssize(is_read_); ++row) {
    float centre = 0;
    if (row < network.features_) {
      centres_[row] +=
          kValues.centre_rate * (std::exchange(sums_[row], 0) / static_cast<float>(samples_) - centres_[row]);
      centre = std::abs(centres_[row]) > kValues.centre_rate ? centres_[row] : 0;
    }
    if (std::exchange(is_read_[row], 0) != 0 || centre != 0) {
      missing_[row] *= kValues.decay;
      const bool is_output = row >= network.features_ + ValueNetwork::Output;
      const float own = rate * std::sqrt(1 - missing_[row]) * (is_output ? kValues.output_rate * scale : 1);
      step_row({network.weights_.rows[row], gradients_[row], means_[row], squares_[row],
                (*network.masks_)[row], own, centre},
               bias_gradient, bias_move);
    }
  }
  add_to_rows(network.weights_.rows.data(), std::array{Feature{bias, 1}}, bias_move);
  samples_ = 0;
}

} // namespace gradplan
