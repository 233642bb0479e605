#pragma once

#include "kernel/random.hpp"

namespace gradplan::kernel {

/// One hyper-parameter: how it is drawn, mutated, saved and given to the kernel.
struct Dimension {
  enum class Prior {
    Standard, ///< Always the standard value.
    LogUniform,
    Share,     ///< Uniform, and clamped to 0..1, so that both ends have some weight.
    ZeroOrLog, ///< Zero half the time.
  };
  /// What the kernel gets for a value `x`.
  enum class Unit {
    Plain,
    Rewards,         ///< `x` times the size of a step's reward.
    AnnealedRewards, ///< The same, times the square of the annealing.
    Complement,      ///< `1 - x`.
  };
  struct Range {
    double low = 0;
    double high = 1;
  };
  /// A chance that takes no random number.
  static constexpr double kAlways = 2;

  int setting;
  /// Its name in saved policies, if it is saved.
  const char* key = nullptr;
  /// For a member that trains alone.
  double standard = 0;
  Prior prior = Prior::Standard;
  Range drawn = {};
  Range limits = {};
  /// Mutation scales it by a log-uniform factor, up to this either way, or draws it again.
  double perturb_chance = 0;
  double perturb_factor = 4;
  double resample_chance = 0;
  /// The range for that, unless it is empty.
  Range resampled = {0, 0};
  Unit unit = Unit::Plain;

  [[nodiscard]] double draw(Random& random) const { return draw_from(drawn, random); }

  [[nodiscard]] GRADPLAN_OUTLINED double perturb(double value, Random& random) const {
    return happens(perturb_chance, random)
               ? within(value * random.log_between(1 / perturb_factor, perturb_factor), limits.low,
                        limits.high)
               : value;
  }

  [[nodiscard]] double resample(double value, Random& random) const {
    return happens(resample_chance, random)
               ? draw_from(resampled.low < resampled.high ? resampled : drawn, random)
               : value;
  }

  /// `reward_scale` is the size of a step's reward.
  [[nodiscard]] double for_kernel(double value, double reward_scale, double annealing) const {
    switch (unit) {
    case Unit::Rewards: return value * reward_scale;
    case Unit::AnnealedRewards: return value * reward_scale * annealing * annealing;
    case Unit::Complement: return 1 - value;
    default: return value;
    }
  }

private:
  static bool happens(double chance, Random& random) {
    return chance == kAlways || (chance > 0 && random.chance(chance));
  }

  GRADPLAN_OUTLINED double draw_from(Range range, Random& random) const {
    switch (prior) {
    case Prior::LogUniform: return random.log_between(range.low, range.high);
    case Prior::Share: return within(random.between(range.low, range.high), 0.0, 1.0);
    case Prior::ZeroOrLog: return random.chance(0.5) ? 0 : random.log_between(range.low, range.high);
    default: return standard;
    }
  }
};

} // namespace gradplan::kernel
