#pragma once

#include "engine/tile_step.hpp"
#include "planner/values/value_network.hpp"

namespace gradplan {

/// States to explore from: one for each feature that has left its initial value, and one for each number of
/// such features. Starting from the rare ones gets through long chains that have no reward on the way.
class StateArchive {
public:
  struct Start {
    std::span<const float> state;
    int steps = 0;
  };

  explicit StateArchive(int size);

  /// From now on, the states that are kept may no longer be reachable, and give way to any.
  void age() { ++age_; }
  /// `steps` are those left in this lane's state.
  void offer(const Tile& states, int lane, std::span<const Feature> features, int steps, Random& random);
  /// Its state is empty if none is kept.
  Start pick(Random& random);

private:
  struct Cell {
    int steps = 0;
    int age = 0;
    int visits = 0;
  };

  [[nodiscard]] std::span<float> state(int cell) {
    return states_.all().subspan(std::size_t{1} * cell * size_, size_);
  }

  int size_;
  int age_ = 0;
  std::vector<Cell> cells_;
  std::vector<int> filled_;
  HostArray<float> states_;
};

} // namespace gradplan
