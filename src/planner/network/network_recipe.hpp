#pragma once

#include "compiler/programs/task.hpp"
#include "planner/random.hpp"
#include "runtime/tiled_array.hpp"

#include <map>
#include <string>

namespace gradplan {

/// How one network is trained; see `kernel::Setting` and `kernel::NetworkSetting`.
struct NetworkRecipe {
  double rate = 0.008;
  double sharpness = 3;
  double hardness = 0.5;
  double sampling = 1;
  double resolve = 0;
  double curiosity = 1e-3;
  /// What an adjoint loses in going back one step.
  double fade = 0.01;
  double reaction = 1;
  /// These three are in rewards of a step. The last is the weight of missed constraints.
  double doubt = 3e-4;
  double wanderlust = 0;
  double penalty = 10;
  double margin = 1e-2;
  double whim = 0;

  /// For a network that trains alone.
  static NetworkRecipe standard(const Task& task);
  static NetworkRecipe drawn(Random& random);
  /// Changes a few ingredients a little.
  void vary(Random& random);
  /// Writes a network's settings. `reward_scale` is the size of a step's reward.
  void apply(TiledArray& settings, int row, double actual_rate, double discount, double reward_scale,
             double cooling = 1) const;

  /// Unknown names are ignored, and values are brought into range.
  static NetworkRecipe from_names(const std::map<std::string, double>& values);
  [[nodiscard]] std::map<std::string, double> by_name() const;
};

} // namespace gradplan
