#include "planner/values/state_archive.hpp"

#include "planner/values/constants.hpp"

#include <algorithm>

namespace gradplan {

StateArchive::StateArchive(int size) : size_(size), cells_(2 * size + 1), states_(cells_.size() * size) {
  filled_.reserve(cells_.size());
}

void StateArchive::offer(const Tile& states, int lane, std::span<const Feature> features, int steps,
                         Random& random) {
  // One cell now and then takes a later state, or the first that reached it would be the only one explored.
  const int renewed = random.below(kExploring.renewal * static_cast<int>(features.size() + 1));
  for (int i = static_cast<int>(features.size()), copies = 0; i >= 0; --i) {
    const int index = i < std::ssize(features) ? features[i].index : size_ + i;
    Cell& cell = cells_[index];
    ++cell.visits;
    if ((steps > cell.steps || cell.age != age_ || i == renewed) && copies++ < kExploring.most_copies) {
      if (cell.steps == 0) {
        filled_.push_back(index);
      }
      cell = {steps, age_, cell.visits};
      states.get_lane(lane, state(index));
    }
  }
}

StateArchive::Start StateArchive::pick(Random& random) {
  if (filled_.empty()) {
    return {};
  }
  const auto draw = [&] { return filled_[random.below(static_cast<int>(filled_.size()))]; };
  const auto is_better = [&](const Cell& a, const Cell& b) {
    return a.age != b.age ? a.age > b.age : a.visits < b.visits;
  };
  int best = draw();
  for (int round = random.below(kExploring.tournament); round > 0; --round) {
    const int other = draw();
    best = is_better(cells_[other], cells_[best]) ? other : best;
  }
  return {state(best), cells_[best].steps};
}

} // namespace gradplan
