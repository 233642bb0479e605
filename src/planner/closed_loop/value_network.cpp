#include "planner/closed_loop/value_network.hpp"

#include "planner/closed_loop/constants.hpp"

#include <algorithm>
#include <utility>
#include <bit>
#include <cmath>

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

GRADPLAN_WIDEST void sum_rows(const Row* rows, std::span<const Feature> first, std::span<const Feature> second, Row& result) {
  Row sums;
  add_rows(rows, first, sums);
  add_rows(rows, second, sums);
  result = sums;
}

GRADPLAN_WIDEST float output(const Row* rows, const ValueNetwork::Base& base, std::span<const Feature> changes) {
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

struct AdamStep {
  float rate = 0;
  /// The feature's mean. Its row learns as if that were taken off, and the bias makes up for the move.
  float centre = 0;
};

GRADPLAN_WIDEST void step_row(Row& __restrict weights, Row& __restrict gradient, Row& __restrict means, Row& __restrict squares,
                              const Row& __restrict bias_gradient, Row& __restrict bias_move, AdamStep step, float b1, float decay, float least) {
  for (int i = 0; i < kWidth; ++i) {
    const float slope = gradient.values[i] - step.centre * bias_gradient.values[i];
    means.values[i] = b1 * means.values[i] + (1 - b1) * slope;
    squares.values[i] = decay * squares.values[i] + (1 - decay) * slope * slope;
    const float move = step.rate * means.values[i] / std::sqrt(squares.values[i] + least);
    weights.values[i] += move;
    bias_move.values[i] -= step.centre * move;
    gradient.values[i] = 0;
  }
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

ValueNetwork::ValueNetwork(int features) : features_(features), rows_(features + Extras) {}

void ValueNetwork::reset(Random& random, double reward, double discount) {
  std::ranges::fill(rows_, Row());
  const auto draw = [&](Row& row, double spread) {
    std::ranges::generate(row.values, [&] { return static_cast<float>(random.between(-spread, spread)); });
  };
  for (int row = 0; row < features_; ++row) {
    draw(rows_[row], KNOB(INIT, 0.2));
  }
  draw(rows_[features_ + Bias], KNOB(BINIT, 1));
  double total = 0;
  for (int steps = 1; steps <= kMostSteps; ++steps) {
    total = reward + discount * total;
    offsets_[std::bit_width<unsigned>(steps - 1) + 1] = static_cast<float>(total);
  }
  offsets_[0] = 0;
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
  return {{{features_ + Output, std::min(1.0F, static_cast<float>(steps / KNOB(RAMP, 16)))},
           {features_ + OutputKnots + index, 1 - share},
           {features_ + OutputKnots + index + 1, share}}};
}

void ValueNetwork::prepare(const Input& input, Base& base) const {
  sum_rows(rows_.data(), input.features, bias_rows(input), base.sums);
  sum_rows(rows_.data(), output_rows(input.steps), {}, base.outputs);
  base.offset = ValueTrainer::offset(*this, input.steps) + level_;
}

float ValueNetwork::value(const Base& base, std::span<const Feature> changes) const {
  return output(rows_.data(), base, changes);
}

void ValueNetwork::approach(const ValueNetwork& other, float share) {
  blend_rows(rows_, other.rows_.data(), share);
  level_ += share * (other.level_ - level_);
  for (int index = 0; index < kKnots; ++index) {
    offsets_[index] += share * (other.offsets_[index] - offsets_[index]);
  }
}

ValueTrainer::ValueTrainer(const ValueNetwork& network)
    : gradients_(network.rows_.size()), means_(gradients_), squares_(gradients_), sums_(network.features_), centres_(sums_), is_read_(gradients_.size()),
      missing_(gradients_.size(), 1) {}

float ValueTrainer::offset(const ValueNetwork& network, int steps) {
  const auto [index, share] = ValueNetwork::knot(steps);
  return (1 - share) * network.offsets_[index] + share * network.offsets_[index + 1];
}

void ValueTrainer::add(ValueNetwork& network, const ValueNetwork::Input& input, float target, float scale) {
  network.prepare(input, base_);
  const float error = target - network.value(base_);
  const auto [index, share] = ValueNetwork::knot(input.steps);
  const auto moved = static_cast<float>(KNOB(OFFRATE, 0.003)) * (target - base_.offset + network.level_);
  network.level_ += static_cast<float>(KNOB(FAST, 0.03)) * error;
  ++samples_;
  for (const Feature& feature : input.features) {
    sums_[feature.index] += feature.value;
  }
  network.offsets_[index] += (1 - share) * moved;
  network.offsets_[index + 1] += share * moved;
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
  const auto decay = static_cast<float>(KNOB(DECAY, 0.99));
  const int bias = network.features_ + ValueNetwork::Bias;
  const Row bias_gradient = gradients_[bias];
  Row bias_move;
  for (int row = 0; row < std::ssize(is_read_); ++row) {
    float centre = 0;
    if (row < network.features_) {
      centres_[row] += 0.05F * (std::exchange(sums_[row], 0) / static_cast<float>(std::max(samples_, 1)) - centres_[row]);
      centre = std::abs(centres_[row]) > 0.05F ? centres_[row] * static_cast<float>(KNOB(CENTRE, 1)) : 0;
    }
    if (std::exchange(is_read_[row], 0) != 0 || centre != 0) {
      missing_[row] *= decay;
      const bool is_output = row >= network.features_ + ValueNetwork::Output;
      const bool is_knot = row >= network.features_ + ValueNetwork::BiasKnots && row != network.features_ + ValueNetwork::Output;
      const float own = rate * std::sqrt(1 - missing_[row]) * (is_output ? static_cast<float>(KNOB(OUTRATE, 0.05)) * scale : 1) * (is_knot ? static_cast<float>(KNOB(KNOTRATE, 1)) : 1);
      step_row(network.rows_[row], gradients_[row], means_[row], squares_[row], bias_gradient, bias_move, {own, centre}, static_cast<float>(KNOB(B1, 0.8)), decay, static_cast<float>(KNOB(EPS, 1e-9)));
    }
  }
  add_to_rows(network.rows_.data(), std::array{Feature{bias, 1}}, bias_move);
  samples_ = 0;
}

} // namespace gradplan
