#pragma once

#include "report/canvas.hpp"

namespace gradplan::report {

struct Point {
  double x = 0;
  double y = 0;
};

/// It has a gap where a point is not drawable.
using Polyline = std::vector<Point>;

struct Series {
  std::string label;
  Polyline line{};
  /// The edges of a shaded band, point for point.
  Polyline low{};
  Polyline high{};
  /// Dashed, unless they are so far away that the rest would look flat.
  std::vector<Polyline> bounds{};
  /// Thin and pale, behind the line.
  std::vector<Polyline> others{};
};

struct Mark {
  Point place;
  std::string label;
};

struct LineChart {
  Axis across;
  Axis up;
  std::vector<Series> series{};
  std::vector<Mark> marks{};
  /// Whether a unit is as long across as up.
  bool to_scale = false;
};

/// The SVG and its legend. The axes' extents are found here.
std::string draw(LineChart chart);

} // namespace gradplan::report
