#include "report/block_charts.hpp"

#include "report/canvas.hpp"
#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace gradplan::report {
namespace {

constexpr int shades = 16;
constexpr std::size_t most_row_labels = 14;
constexpr std::size_t longest_row_label = 13;
constexpr double labelled_left = 88;

/// Rows from the top down, some of them named.
Axis row_axis(const std::vector<std::string>& names) {
  Axis axis{"", Unit::Count, {-static_cast<double>(names.size()), 0}};
  const std::size_t stride = (names.size() + most_row_labels - 1) / most_row_labels;
  for (std::size_t row = 0; row < names.size(); row += stride) {
    const std::string& name = names[row];
    axis.ticks.push_back({-0.5 - static_cast<double>(row), name.size() > longest_row_label
                                                               ? name.substr(0, longest_row_label - 1) + "…"
                                                               : name});
  }
  return axis;
}

/// One hue, which the page's own colour shows through.
std::string shade(int level) {
  return fmt::format("{}{:02x}", palette(0), 14 + level * 241 / (shades - 1));
}

std::vector<LegendEntry> legend_of(const HeatMap& map, const Extent& values) {
  std::vector<LegendEntry> keys;
  keys.reserve(map.categories.size());
  for (const std::string& category : map.categories) {
    keys.push_back({palette(keys.size()), category});
  }
  for (int level = 0; map.categories.empty() && values.width() >= 0 && level < shades; level += 5) {
    if (level == 0 || values.width() > 0) {
      keys.push_back(
          {shade(level), fmt::format("{:.4g}", values.least + values.width() * level / (shades - 1))});
    }
  }
  return keys;
}

} // namespace

std::string draw(const HeatMap& map) {
  Extent values;
  for (const std::vector<double>& row : map.cells) {
    std::ranges::for_each(row, [&](double value) { values.add(value); });
  }
  const auto colour_of = [&](double value) -> std::string {
    if (!is_drawable(value)) {
      return "none";
    }
    const double share = values.width() > 0 ? (value - values.least) / values.width() : 0;
    return map.categories.empty() ? shade(static_cast<int>(std::lround(share * (shades - 1))))
                                  : palette(static_cast<std::size_t>(value));
  };
  Canvas canvas({"step", Unit::Count, {0, map.steps}}, row_axis(map.rows), labelled_left);
  canvas.box(0, 0, map.steps, -static_cast<double>(map.rows.size()), "var(--card)");
  // One path for each colour keeps the page small.
  std::map<std::string, std::string> paths;
  for (std::size_t row = 0; row < map.cells.size(); ++row) {
    const std::vector<double>& cells = map.cells[row];
    const auto edge = [&](std::size_t column) {
      return canvas.x(map.steps * static_cast<double>(column) / static_cast<double>(cells.size()));
    };
    const double y = -static_cast<double>(row);
    for (std::size_t first = 0, end = 0; first < cells.size(); first = end) {
      const std::string colour = colour_of(cells[first]);
      while (end < cells.size() && colour_of(cells[end]) == colour) {
        ++end;
      }
      paths[colour] += fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", edge(first), canvas.y(y),
                                   edge(end), canvas.y(y - 1));
    }
  }
  for (const auto& [colour, data] : paths) {
    canvas.add(fmt::format("<path shape-rendering=\"crispEdges\" fill=\"{}\" d=\"{}\"/>\n", colour, data));
  }
  return canvas.svg() + legend(legend_of(map, values));
}

std::string draw_histogram(const std::vector<double>& values, const std::string& label) {
  constexpr int bins = 15;
  Axis across{label};
  std::ranges::for_each(values, [&](double value) { across.extent.add(value); });
  across.widen(0.03);
  const double width = across.extent.width() / bins;
  std::vector<double> counts(bins);
  for (const double value : values) {
    if (is_drawable(value)) {
      counts[std::min(static_cast<int>((value - across.extent.least) / width), bins - 1)] += 1;
    }
  }
  Canvas canvas(across, {"episodes", Unit::Count, {0, std::max(1.05 * std::ranges::max(counts), 1.0)}});
  for (int bin = 0; bin < bins; ++bin) {
    const double start = across.extent.least + bin * width;
    canvas.box(start + 0.04 * width, 0, start + 0.96 * width, counts[bin], palette(0));
  }
  return canvas.svg();
}

std::string draw_times(const std::vector<TimedPair>& pairs) {
  Axis across{"", Unit::LogSeconds};
  std::vector<std::string> names;
  for (const TimedPair& pair : pairs) {
    names.push_back(pair.name);
    for (const std::optional<double>& seconds : {pair.cpu, pair.gpu}) {
      across.extent.add(seconds > 0 ? seconds.value_or(0) : NAN);
    }
  }
  // Room for the shortest bar, and for the label of the longest.
  across.widen(0.25);
  Canvas canvas(across, row_axis(names), labelled_left);
  std::vector<LegendEntry> keys = {{palette(0), ""}, {palette(1), ""}};
  const auto bar = [&](const std::optional<double>& seconds, double top, LegendEntry& key,
                       const char* device) {
    constexpr double thickness = 0.38;
    if (seconds) {
      const double end = std::max(*seconds, across.extent.least);
      canvas.box(across.extent.least, top, end, top - thickness, key.colour);
      canvas.text(canvas.x(end) + 4, canvas.y(top - thickness / 2) + 4, duration(seconds), R"(class="mark")");
      key.label = device;
    }
  };
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    const double middle = -0.5 - static_cast<double>(row);
    const TimedPair& pair = pairs[row];
    bar(pair.cpu, middle + (pair.gpu ? 0.39 : 0.19), keys[0], "CPU");
    bar(pair.gpu, middle + (pair.cpu ? -0.01 : 0.19), keys[1], "GPU");
  }
  return canvas.svg() + legend(keys);
}

} // namespace gradplan::report
