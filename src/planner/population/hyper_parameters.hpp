#pragma once

#include "core/random.hpp"
#include "kernel/dimension.hpp"
#include "kernel/network_arguments.hpp"
#include "runtime/tiled_array.hpp"

#include <array>
#include <map>
#include <string>

namespace gradplan {

/// How one member is trained: a value for each setting that its search space has.
using HyperParameters = std::array<double, kernel::kNetworkSettingCount>;

using kernel::Dimension;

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
