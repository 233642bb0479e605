#pragma once

#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace gradplan {

/// `function` of each item, called in order.
template <class Range, class Function> auto map_to_vector(const Range& items, Function function) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(function, *std::begin(items)))>> result;
  result.reserve(std::size(items));
  for (const auto& item : items) {
    result.push_back(std::invoke(function, item));
  }
  return result;
}

} // namespace gradplan
