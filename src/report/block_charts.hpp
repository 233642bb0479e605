#pragma once

#include <optional>
#include <string>
#include <vector>

// Charts made of boxes. Each function returns the SVG and its legend.

namespace gradplan::report {

/// A value for each row and step.
struct HeatMap {
  std::vector<std::string> rows;
  std::vector<std::vector<double>> cells;
  /// The steps that all columns together stand for.
  double steps = 1;
  /// If there are any, a cell is the index of one, and each has its own colour.
  std::vector<std::string> categories{};
};

std::string draw(const HeatMap& map);

std::string draw_histogram(const std::vector<double>& values, const std::string& label);

struct TimedPair {
  std::string name;
  std::optional<double> cpu;
  std::optional<double> gpu;
};

/// A bar for each device that was timed, on a logarithmic scale.
std::string draw_times(const std::vector<TimedPair>& pairs);

} // namespace gradplan::report
