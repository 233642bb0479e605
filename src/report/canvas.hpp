#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace gradplan::report {

/// Whether a value can be placed, and its distance from any other such value is finite.
inline bool is_drawable(double value) {
  return std::abs(value) < 1e300;
}

/// The least and the most of the drawable values that it was given.
struct Extent {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void add(double value);
  [[nodiscard]] double width() const { return most - least; }
};

enum class Unit {
  Real,
  Count,    ///< Ticks fall on whole numbers.
  LogCount, ///< Logarithmic, as is the next.
  LogSeconds,
};

struct Tick {
  double value = 0;
  std::string label;
};

/// One direction of a chart.
struct Axis {
  std::string label;
  Unit unit = Unit::Real;
  Extent extent{};
  /// Round numbers are chosen if there are none.
  std::vector<Tick> ticks{};

  [[nodiscard]] bool is_log() const { return unit == Unit::LogCount || unit == Unit::LogSeconds; }
  /// Gives an empty or a single-valued extent some width, and adds this share of it at both ends.
  void widen(double margin);
};

/// An inline SVG with axes, to be drawn on in their units.
class Canvas {
public:
  static constexpr double width = 400;
  static constexpr double height = 230;
  static constexpr double top = 8;
  static constexpr double right = 386;
  static constexpr double bottom = 196;
  static constexpr double usual_left = 54;

  Canvas(Axis across, Axis up, double left = usual_left);

  [[nodiscard]] double x(double value) const;
  [[nodiscard]] double y(double value) const;
  void add(const std::string& markup) { markup_ += markup; }
  /// Between two corners.
  void box(double x0, double y0, double x1, double y1, std::string_view colour);
  /// At a place in pixels.
  void text(double x, double y, std::string_view text, std::string_view attributes);
  [[nodiscard]] std::string svg() const { return markup_ + "</svg>\n"; }

private:
  Axis across_;
  Axis up_;
  double left_;
  std::string markup_;
};

/// Colours that stay apart on a light and on a dark page; they repeat after `palette_size`.
std::string palette(std::size_t index);
constexpr std::size_t palette_size = 8;

struct LegendEntry {
  std::string colour;
  std::string label;
};

/// Keys with no label are left out.
std::string legend(const std::vector<LegendEntry>& keys);

} // namespace gradplan::report
