#pragma once

#include "planner/population/hyper_parameters.hpp"

namespace gradplan {

namespace spaces {

using enum Dimension::Prior;
using enum Dimension::Unit;
using namespace kernel;

constexpr double kAlways = Dimension::kAlways;

// The columns: setting, saved key, standard value, prior, its range, the limits of mutation, the chance and
// the factor of a perturbation, the chance and the range of a new draw, and the unit.
// clang-format off

/// The rate is a share of each action's range.
inline constexpr std::array kPlans{
  Dimension{Rate,             {}, 0.05, LogUniform, {0.005, 0.5}, {1e-6, 1},    1,   4, 0.12, {0.002, 0.3}},
  Dimension{Sharpness,        {}, 3,    LogUniform, {0.1, 100},   {1e-3, 1e5},  0.3},
  Dimension{Hardness,         {}, 0.5,  Share,      {-0.7, 1.7},  {0, 1},       0,   0, 0.12},
  Dimension{Sampling,         {}, 1,    Share,      {-0.7, 1.7},  {0, 1},       0,   0, 0.12},
  Dimension{SampledShare,     {}, 0,    Share,      {-0.7, 1.7},  {0, 1},       0,   0, 0.12},
  Dimension{ProbabilityFloor, {}, 1e-3, LogUniform, {1e-5, 0.05}, {1e-6, 0.1},  0.3},
  Dimension{GradientDiscount, {}, 0,    ZeroOrLog,  {0.005, 0.4}, {0, 1},       0,   0, 0.12, {0, 0}, Complement},
  Dimension{Penalty,          {}, 1,    LogUniform, {0.01, 100},  {1e-6, 1e8},  0.3, 4, 0,    {0, 0}, Rewards},
  Dimension{Margin,           {}, 1e-3, LogUniform, {1e-5, 1e-2}, {1e-6, 0.1},  0.3},
  Dimension{Leak,             {}, 0,    Share,      {-0.7, 1.7},  {0, 1},       0,   0, 0.12},
  Dimension{.setting = ExplorationBonus, .unit = Rewards},
  Dimension{ExplorationSeed},
};

/// A plan has one for each action fluent: a factor on the rate. It is drawn where the range is only a guess.
inline constexpr
  Dimension kRateFactor{Rate, {}, 1,    LogUniform, {0.3, 300},   {1e-3, 1e6},  0.3};

/// The keys are those of the policy format.
inline constexpr std::array kNetworks{
  Dimension{Rate,              "rate",      0.008, LogUniform, {1.5e-3, 1.5e-2}, {1e-5, 0.05}, kAlways, 2},
  Dimension{Sharpness,         "sharpness", 3,     LogUniform, {0.3, 30},        {1e-3, 1e5},  0.4},
  Dimension{Hardness,          "hardness",  0.5,   Share,      {-0.7, 1.7},      {0, 1},       0,   0, 0.15},
  Dimension{Sampling,          "sampling",  1,     Share,      {-0.7, 1.7},      {0, 1},       0,   0, 0.15},
  Dimension{SampledShare,      "resolve",   0,     Share,      {-0.7, 1.7},      {0, 1},       0,   0, 0.15},
  Dimension{ProbabilityFloor,  "curiosity", 1e-3,  LogUniform, {1e-5, 0.05},     {1e-6, 0.1},  0.4},
  Dimension{GradientDiscount,  "fade",      0.01,  LogUniform, {1e-3, 0.2},      {1e-6, 0.7},  0.4, 4, 0, {0, 0}, Complement},
  Dimension{PolicyFeedback,    "reaction",  1,     Share,      {-1, 2},          {0, 1},       0,   0, 0.15},
  Dimension{SaturationPenalty, "doubt",     3e-4,  LogUniform, {1e-5, 0.3},      {1e-9, 1},    0.4, 4, 0, {0, 0}, AnnealedRewards},
  Dimension{Penalty,           "penalty",   10,    LogUniform, {0.1, 1000},      {1e-6, 1e8},  0.4, 4, 0, {0, 0}, Rewards},
  Dimension{Margin,            "margin",    1e-2,  LogUniform, {1e-3, 0.1},      {1e-6, 0.3},  0.4},
  Dimension{.setting = ExplorationBonus, .unit = Rewards},
  Dimension{ExplorationSeed},
};

// clang-format on

// A plan's population applies these two itself. Any other that its kernel lacks would be dropped in silence.
static_assert(std::ranges::all_of(kPlans, [](const Dimension& dimension) {
  return dimension.setting < kPlanSettingCount || dimension.setting == Rate ||
         dimension.setting == GradientDiscount;
}));

/// Where all actions are discrete, these replace a network's standard values. Its slope between two values of
/// a boolean state means little, and its outputs soon saturate for good.
inline constexpr std::array kDiscreteNetworkStandard{std::pair{PolicyFeedback, 0.0},
                                                     std::pair{SaturationPenalty, 3e-3}};

} // namespace spaces

} // namespace gradplan
