#include "planner/population/hyper_parameters.hpp"

#include <algorithm>

namespace gradplan {
namespace {

double draw_from(const Dimension& dimension, Dimension::Range range, Random& random) {
  switch (dimension.prior) {
  case Dimension::Prior::LogUniform: return random.log_between(range.low, range.high);
  case Dimension::Prior::Share: return std::clamp(random.between(range.low, range.high), 0.0, 1.0);
  case Dimension::Prior::ZeroOrLog: return random.chance(0.5) ? 0 : random.log_between(range.low, range.high);
  default: return dimension.standard;
  }
}

bool happens(double chance, Random& random) {
  return chance == Dimension::kAlways || (chance > 0 && random.chance(chance));
}

} // namespace

double Dimension::draw(Random& random) const {
  return draw_from(*this, drawn, random);
}

double Dimension::perturb(double value, Random& random) const {
  return happens(perturb_chance, random)
             ? std::clamp(value * random.log_between(1 / perturb_factor, perturb_factor), limits.low,
                          limits.high)
             : value;
}

double Dimension::resample(double value, Random& random) const {
  return happens(resample_chance, random) ? draw_from(*this, resampled.value_or(drawn), random) : value;
}

HyperParameters standard_values(SearchSpace space) {
  HyperParameters values{};
  for (const Dimension& dimension : space) {
    values[dimension.setting] = dimension.standard;
  }
  return values;
}

void draw_values(SearchSpace space, HyperParameters& values, Random& random) {
  for (const Dimension& dimension : space) {
    values[dimension.setting] = dimension.draw(random);
  }
}

void write_settings(SearchSpace space, const HyperParameters& values, TiledArray& settings, int row,
                    double reward_scale, double annealing) {
  for (const Dimension& dimension : space) {
    double value = values[dimension.setting];
    switch (dimension.unit) {
    case Dimension::Unit::Plain: break;
    case Dimension::Unit::Rewards: value *= reward_scale; break;
    case Dimension::Unit::AnnealedRewards: value = value * reward_scale * annealing * annealing; break;
    case Dimension::Unit::Complement: value = 1 - value; break;
    }
    if (dimension.setting < settings.slots()) {
      settings.set(row, dimension.setting, value);
    }
  }
}

HyperParameters from_saved(SearchSpace space, const std::map<std::string, double>& saved) {
  HyperParameters values = standard_values(space);
  for (const Dimension& dimension : space) {
    const auto found = dimension.key != nullptr ? saved.find(dimension.key) : saved.end();
    if (found != saved.end() && std::isfinite(found->second)) {
      values[dimension.setting] = std::clamp(found->second, dimension.limits.low, dimension.limits.high);
    }
  }
  return values;
}

std::map<std::string, double> to_saved(SearchSpace space, const HyperParameters& values) {
  std::map<std::string, double> saved;
  for (const Dimension& dimension : space) {
    if (dimension.key != nullptr) {
      saved[dimension.key] = values[dimension.setting];
    }
  }
  return saved;
}

} // namespace gradplan
