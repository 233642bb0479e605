#pragma once

#include "core/map_to_vector.hpp"

#include <unordered_map>
#include <vector>

namespace gradplan {

/// For each of `wanted`, its place in `present`, or -1.
inline std::vector<int> places(const std::vector<int>& wanted, const std::vector<int>& present) {
  std::unordered_map<int, int> place;
  for (std::size_t i = 0; i < present.size(); ++i) {
    place[present[i]] = static_cast<int>(i);
  }
  return map_to_vector(wanted, [&](int key) { return place.contains(key) ? place[key] : -1; });
}

} // namespace gradplan
