#include "report/line_chart.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gradplan::report {
namespace {

/// How far a bound may stretch the axis, in widths of the values.
constexpr double farthest_bound = 10;
constexpr std::size_t most_dots = 45;
constexpr double margin = 0.05;

void extend_axes(LineChart& chart, const Polyline& line) {
  for (const Point& point : line) {
    chart.across.extent.add(point.x);
    chart.up.extent.add(chart.up.is_log() && point.y <= 0 ? NAN : point.y);
  }
}

/// Returns whether some bound was too far to draw.
bool extend_axes_to_bounds(LineChart& chart) {
  const Extent values = chart.up.extent;
  const double reach =
      farthest_bound * std::max({values.width(), std::abs(values.most), std::abs(values.least)});
  bool dropped = false;
  for (Series& series : chart.series) {
    for (Polyline& bound : series.bounds) {
      for (Point& point : bound) {
        if (reach > 0 && is_drawable(point.y) &&
            (point.y < values.least - reach || point.y > values.most + reach)) {
          point.y = NAN;
          dropped = true;
        }
      }
      extend_axes(chart, bound);
    }
  }
  return dropped;
}

void equalize_scales(Extent& across, Extent& up) {
  constexpr double columns = Canvas::right - Canvas::usual_left;
  constexpr double rows = Canvas::bottom - Canvas::top;
  const double pixel = std::max(across.width() / columns, up.width() / rows);
  for (const auto& [extent, pixels] : {std::pair{&across, columns}, {&up, rows}}) {
    const double room = (pixel * pixels - extent->width()) / 2;
    *extent = {extent->least - room, extent->most + room};
  }
}

bool can_place(const Canvas& canvas, const Point& point) {
  return is_drawable(point.x) && is_drawable(point.y) && std::isfinite(canvas.x(point.x) + canvas.y(point.y));
}

std::string path_data(const Canvas& canvas, const Polyline& line, bool with_gaps = true) {
  std::string data;
  bool joined = false;
  for (const Point& point : line) {
    if (can_place(canvas, point)) {
      data += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', canvas.x(point.x), canvas.y(point.y));
    }
    joined = can_place(canvas, point) || (joined && !with_gaps);
  }
  return data;
}

void stroke(Canvas& canvas, const Polyline& line, const char* style, const std::string& colour) {
  if (const std::string data = path_data(canvas, line); !data.empty()) {
    canvas.add(fmt::format("<path class=\"{}\" stroke=\"{}\" d=\"{}\"/>\n", style, colour, data));
  }
}

void dot(Canvas& canvas, const Point& point, double radius, const std::string& attributes) {
  if (can_place(canvas, point)) {
    canvas.add(fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}/>)", canvas.x(point.x),
                           canvas.y(point.y), radius, attributes));
  }
}

void draw_series(Canvas& canvas, const Series& series, const std::string& colour) {
  Polyline outline = series.low;
  outline.insert(outline.end(), series.high.rbegin(), series.high.rend());
  if (const std::string data = path_data(canvas, outline, false); !data.empty()) {
    canvas.add(fmt::format("<path class=\"band\" fill=\"{}\" d=\"{}z\"/>\n", colour, data));
  }
  for (const Polyline& other : series.others) {
    stroke(canvas, other, "faint", colour);
  }
  for (const Polyline& bound : series.bounds) {
    stroke(canvas, bound, "bound", colour);
  }
  stroke(canvas, series.line, "line", colour);
  for (const Point& point : series.line.size() <= most_dots ? series.line : Polyline()) {
    dot(canvas, point, 1.9, "fill=\"" + colour + '"');
  }
}

} // namespace

std::string draw(LineChart chart) {
  for (const Series& series : chart.series) {
    for (const Polyline* line : {&series.line, &series.low, &series.high}) {
      extend_axes(chart, *line);
    }
    for (const Polyline& other : series.others) {
      extend_axes(chart, other);
    }
  }
  const bool dropped = extend_axes_to_bounds(chart);
  chart.across.widen(chart.to_scale ? 2 * margin : 0);
  chart.up.widen(chart.to_scale ? 2 * margin : margin);
  if (chart.to_scale) {
    equalize_scales(chart.across.extent, chart.up.extent);
  }
  Canvas canvas(chart.across, chart.up);
  std::vector<LegendEntry> keys;
  for (const Series& series : chart.series) {
    keys.push_back({palette(keys.size()), series.label});
    draw_series(canvas, series, keys.back().colour);
  }
  for (const Mark& mark : chart.marks) {
    if (can_place(canvas, mark.place)) {
      dot(canvas, mark.place, 3.5, R"(class="mark")");
      canvas.text(canvas.x(mark.place.x), canvas.y(mark.place.y) - 7, mark.label,
                  R"(class="mark" text-anchor="middle")");
    }
  }
  return canvas.svg() + legend(keys) + (dropped ? "<p>Some bounds are off the scale.</p>" : "");
}

} // namespace gradplan::report
