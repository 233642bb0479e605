#pragma once

// From the totals of a member's episodes to its score. `Workers` share the episodes.

#include "kernel/random.hpp"
#include "kernel/round_arguments.hpp"

namespace gradplan::kernel {

template <class Number, class Workers> class Scorer {
public:
  Scorer(const ScoreArguments& arguments, int member)
      : arguments_(arguments), samples_(arguments.samples), lanes_(arguments.totals.lanes),
        first_(static_cast<const Number*>(arguments.totals.data)) {
    const long long tile_rows = (samples_ + lanes_ - 1) & -lanes_;
    first_ += arguments.across_members != 0
                  ? 1LL * (member & -lanes_) * samples_ * kTotalCount + (member & (lanes_ - 1))
                  : member * tile_rows * kTotalCount;
  }

  [[nodiscard]] Score score() const {
    const auto itself = [](double total) { return total; };
    const double average = mean(itself);
    Score score{mean(itself, Illegal), mean(itself, Broken), average, average};
    if (!(fabs(average + score.illegal + score.broken) < worst())) {
      return {};
    }
    const double variance = mean([&](double total) { return (total - average) * (total - average); });
    score.spread = sqrt(variance);
    const double parameter = arguments_.risk_parameter;
    if (arguments_.risk == Risk::Cvar) {
      const int tail = within(static_cast<int>(ceil(parameter * samples_)), 1, samples_);
      score.level = smallest(tail);
      const double shortfall = sum([&](double total) { return fmax(score.level - total, 0.0); });
      score.value = score.level - shortfall / tail;
    } else if (arguments_.risk == Risk::MeanVariance) {
      score.value = average - parameter * variance;
    } else if (arguments_.risk == Risk::Entropic) {
      const double extreme = parameter > 0 ? -largest(-1) : largest(1);
      const double moment = mean([&](double total) { return exp(-parameter * (total - extreme)); });
      score.value = score.level = extreme - log(moment) / parameter;
    }
    return score;
  }

private:
  [[nodiscard]] double total(int sample, Result result = Reward) const {
    const long long at = arguments_.across_members != 0
                             ? 1LL * sample * lanes_ * kTotalCount
                             : 1LL * (sample & -lanes_) * kTotalCount + (sample & (lanes_ - 1));
    return first_[at + 1LL * result * lanes_];
  }

  template <class Term> [[nodiscard]] double sum(const Term& term, Result result = Reward) const {
    double own = 0;
    GRADPLAN_ROLLED
    for (int sample = Workers::index(); sample < samples_; sample += Workers::kCount) {
      own += term(total(sample, result));
    }
    return Workers::sum(own);
  }

  template <class Term> [[nodiscard]] double mean(const Term& term, Result result = Reward) const {
    return sum(term, result) / samples_;
  }

  /// Of the returns times `sign`.
  [[nodiscard]] double largest(double sign) const {
    double own = -worst();
    GRADPLAN_ROLLED
    for (int sample = Workers::index(); sample < samples_; sample += Workers::kCount) {
      own = fmax(own, sign * total(sample));
    }
    return Workers::most(own);
  }

  /// The return in this place from the lowest, which is 1. It is quickselect with no moves: episodes come in
  /// a random order, so the first return that is still in question is a random pivot.
  [[nodiscard]] double smallest(int place) const {
    double low = -worst();
    double high = worst();
    for (;;) {
      const double pivot =
          total(Workers::find(samples_, [&](int at) { return total(at) > low && total(at) < high; }));
      if (sum([&](double other) { return other < pivot ? 1 : 0; }) >= place) {
        high = pivot;
      } else if (sum([&](double other) { return other <= pivot ? 1 : 0; }) < place) {
        low = pivot;
      } else {
        return pivot;
      }
    }
  }

  const ScoreArguments& arguments_;
  int samples_;
  int lanes_;
  const Number* first_;
};

template <class Number, class Workers> void score_member(const ScoreArguments& arguments, int member) {
  const Score score = Scorer<Number, Workers>(arguments, member).score();
  if (Workers::index() == 0) {
    arguments.scores[member] = score;
  }
}

} // namespace gradplan::kernel
