#pragma once

#include "core/random.hpp"
#include "kernel/network_arguments.hpp"
#include "runtime/tiled_array.hpp"

#include <array>
#include <map>
#include <optional>
#include <string>

namespace gradplan {

/// How one member is trained: a value for each setting that its search space has.
using HyperParameters = std::array<double, kernel::kNetworkSettingCount>;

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
  /// The range for that, if it is not `drawn`.
  std::optional<Range> resampled = std::nullopt;
  Unit unit = Unit::Plain;

  [[nodiscard]] double draw(Random& random) const;
  [[nodiscard]] double perturb(double value, Random& random) const;
  [[nodiscard]] double resample(double value, Random& random) const;
};

/// Random numbers are taken in its order, so reordering it changes what a seed gives.
using SearchSpace = std::span<const Dimension>;

HyperParameters standard_values(SearchSpace space);
void draw_values(SearchSpace space, HyperParameters& values, Random& random);
/// Writes those that the array has slots for. `reward_scale` is the size of a step's reward.
void write_settings(SearchSpace space, const HyperParameters& values, TiledArray& settings, int row,
                    double reward_scale = 1, double annealing = 1);

/// Unknown keys are ignored, and values are brought into range.
HyperParameters from_saved(SearchSpace space, const std::map<std::string, double>& saved);
std::map<std::string, double> to_saved(SearchSpace space, const HyperParameters& values);

} // namespace gradplan
