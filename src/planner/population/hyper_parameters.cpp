#include "planner/population/hyper_parameters.hpp"

#include <algorithm>

namespace gradplan {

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
    if (dimension.setting < settings.slots()) {
      settings.set(row, dimension.setting,
                   dimension.for_kernel(values[dimension.setting], reward_scale, annealing));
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
