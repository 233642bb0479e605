#include "compiler/ir/index_map.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace gradplan {
namespace {

/// Whether `first` moves each digit of `second` without ever carrying into the next.
bool is_carry_free(const IndexMap& first, const IndexMap& second) {
  int weight = second.from;
  for (const Axis& digit : second.axes) {
    weight /= digit.extent;
    long long highest = first.offset / weight % digit.extent;
    for (const Axis& axis : first.axes) {
      highest += static_cast<long long>(axis.stride / weight % digit.extent) * (axis.extent - 1);
    }
    if (highest >= digit.extent) {
      return false;
    }
  }
  return true;
}

} // namespace

int IndexMap::at(int row) const {
  if (listed) {
    return list[row];
  }
  int target = offset;
  for (const Axis& axis : std::views::reverse(axes)) {
    target += row % axis.extent * axis.stride;
    row /= axis.extent;
  }
  return target;
}

std::vector<int> IndexMap::targets() const {
  if (listed) {
    return list;
  }
  std::vector<int> result(from, offset);
  int filled = 1;
  for (const Axis& axis : std::views::reverse(axes)) {
    for (int digit = 1; digit < axis.extent; ++digit) {
      for (int row = 0; row < filled; ++row) {
        result[digit * filled + row] = result[row] + digit * axis.stride;
      }
    }
    filled *= axis.extent;
  }
  return result;
}

bool IndexMap::is_identity() const {
  if (listed || from != to || offset != 0) {
    return false;
  }
  int weight = from;
  return std::ranges::all_of(axes, [&](const Axis& axis) { return axis.stride == (weight /= axis.extent); });
}

bool IndexMap::is_projection() const {
  if (listed || offset != 0) {
    return false;
  }
  std::vector<Axis> kept = axes;
  std::erase_if(kept, [](const Axis& axis) { return axis.stride == 0; });
  std::ranges::sort(kept, {}, &Axis::stride);
  int covered = 1;
  for (const Axis& axis : kept) {
    if (axis.stride != covered) {
      return false;
    }
    covered *= axis.extent;
  }
  return covered == to;
}

bool IndexMap::is_injective() const {
  return from <= to && transpose(*this).longest() <= 1;
}

MapPtr strided_map(const std::vector<Axis>& axes, int offset, int to) {
  IndexMap map;
  map.from = 1;
  map.to = to;
  map.offset = offset;
  for (const Axis& axis : axes) {
    if (axis.extent == 0) {
      return listed_map({}, to);
    }
    map.from *= axis.extent;
    if (axis.extent > 1) {
      map.axes.push_back(axis);
    }
  }
  return std::make_shared<const IndexMap>(std::move(map));
}

MapPtr listed_map(std::vector<int> list, int to) {
  const int from = static_cast<int>(list.size());
  const int stride = from > 1 ? list[1] - list[0] : 0;
  const auto uneven = std::ranges::adjacent_find(list, [&](int a, int b) { return b - a != stride; });
  if (from > 0 && stride >= 0 && uneven == list.end()) {
    return strided_map({{from, stride}}, list[0], to);
  }
  return std::make_shared<const IndexMap>(IndexMap{from, to, {}, 0, true, std::move(list)});
}

MapPtr identity_map(int size) {
  return strided_map({{size, 1}}, 0, size);
}

MapPtr collapse_map(int size) {
  return strided_map({{size, 0}}, 0, 1);
}

MapPtr row_map(int rows, int columns) {
  return strided_map({{rows, 1}, {columns, 0}}, 0, rows);
}

MapPtr pair_map(const MapPtr& major, const MapPtr& minor) {
  const int width = minor->to;
  if (!major->listed && !minor->listed &&
      std::ranges::equal(major->axes, minor->axes, {}, &Axis::extent, &Axis::extent)) {
    std::vector<Axis> axes = minor->axes;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      axes[i].stride += major->axes[i].stride * width;
    }
    return strided_map(axes, major->offset * width + minor->offset, major->to * width);
  }
  std::vector<int> list = minor->targets();
  for (int row = 0; row < minor->from; ++row) {
    list[row] += major->at(row) * width;
  }
  return listed_map(std::move(list), major->to * width);
}

MapPtr compose(const MapPtr& first, const MapPtr& second) {
  if (first->is_identity()) {
    return second;
  }
  if (second->is_identity()) {
    return first;
  }
  if (!first->listed && !second->listed && is_carry_free(*first, *second)) {
    std::vector<Axis> axes = first->axes;
    for (Axis& axis : axes) {
      axis.stride = second->at(axis.stride) - second->offset;
    }
    return strided_map(axes, second->at(first->offset), second->to);
  }
  std::vector<int> list = first->targets();
  for (int& target : list) {
    target = second->at(target);
  }
  return listed_map(std::move(list), second->to);
}

int Transposed::longest() const {
  int most = 0;
  for (std::size_t target = 1; target < starts.size(); ++target) {
    most = std::max(most, starts[target] - starts[target - 1]);
  }
  return most;
}

Transposed transpose(const IndexMap& map) {
  const std::vector<int> targets = map.targets();
  Transposed result{std::vector<int>(map.to + 1), std::vector<int>(map.from)};
  for (const int target : targets) {
    ++result.starts[target + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<int> next = result.starts;
  for (int row = 0; row < map.from; ++row) {
    result.rows[next[targets[row]]++] = row;
  }
  return result;
}

} // namespace gradplan
