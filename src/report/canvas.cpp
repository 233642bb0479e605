#include "report/canvas.hpp"

#include "report/page.hpp"
#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace gradplan::report {
namespace {

constexpr double wanted_ticks = 7;

double share_of(const Axis& axis, double value) {
  const auto [least, most] = axis.extent;
  return axis.is_log() ? std::log(value / least) / std::log(most / least) : (value - least) / (most - least);
}

/// With as many digits as tell it from its neighbours, and thousands and more in short.
std::string tick_label(double value, double step) {
  const double size = std::abs(value);
  if (size < step / 2) {
    return "0";
  }
  const int digits =
      std::clamp(static_cast<int>(std::floor(std::log10(size)) - std::floor(std::log10(step))) + 1, 4, 9);
  for (const auto& [unit, suffix] : {std::pair{1e9, "G"}, {1e6, "M"}, {1e3, "k"}}) {
    if (step >= unit && size < 1e12) {
      return fmt::format("{:.{}g}{}", value / unit, digits, suffix);
    }
  }
  return fmt::format("{:.{}g}", value, digits);
}

std::vector<Tick> log_ticks(const Axis& axis) {
  const double first = std::log10(axis.extent.least);
  const double last = std::log10(axis.extent.most);
  const int stride = static_cast<int>(std::ceil((last - first) / wanted_ticks));
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(first)); power <= last; power += stride) {
    for (const double factor : last - first < 2 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0}) {
      const double value = factor * std::pow(10, power);
      if (value >= axis.extent.least && value <= axis.extent.most) {
        ticks.push_back({value, axis.unit == Unit::LogSeconds ? duration(value) : tick_label(value, value)});
      }
    }
  }
  return ticks;
}

std::vector<Tick> ticks_of(const Axis& axis) {
  if (!axis.ticks.empty()) {
    return axis.ticks;
  }
  if (axis.is_log()) {
    return log_ticks(axis);
  }
  const double rough = std::max(axis.extent.width() / wanted_ticks, axis.unit == Unit::Count ? 1.0 : 0.0);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  constexpr std::array factors = {1.0, 2.0, 5.0, 10.0, 20.0};
  const double step = power * *std::ranges::lower_bound(factors, rough / power);
  std::vector<Tick> ticks;
  for (auto count = std::llround(std::ceil(axis.extent.least / step));
       static_cast<double>(count) * step <= axis.extent.most; ++count) {
    ticks.push_back({static_cast<double>(count) * step, tick_label(static_cast<double>(count) * step, step)});
  }
  return ticks;
}

} // namespace

void Extent::add(double value) {
  if (is_drawable(value)) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
}

void Axis::widen(double margin) {
  extent = extent.width() < 0 ? Extent{1, 1} : extent;
  if (is_log()) {
    const double factor =
        std::max(std::pow(extent.most / extent.least, margin), extent.most < 2 * extent.least ? 2.0 : 1);
    extent = {extent.least / factor, extent.most * factor};
    return;
  }
  const double size = std::max(std::abs(extent.least), std::abs(extent.most));
  const bool is_flat = extent.width() <= std::max(1e-5 * size, 1e-30);
  const double room = is_flat ? std::max(0.1 * size, 1.0) : margin * extent.width();
  extent = {extent.least - room, extent.most + room};
}

Canvas::Canvas(Axis across, Axis up, double left)
    : across_(std::move(across)), up_(std::move(up)), left_(left),
      markup_(fmt::format(R"(<svg viewBox="0 0 {} {}" role="img">)", width, height)) {
  for (const Tick& tick : ticks_of(up_)) {
    add(fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left_, y(tick.value), right));
    text(left_ - 6, y(tick.value) + 4, tick.label, R"(text-anchor="end")");
  }
  for (const Tick& tick : ticks_of(across_)) {
    add(fmt::format(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", x(tick.value), top, bottom));
    text(x(tick.value), bottom + 14, tick.label, R"(text-anchor="middle")");
  }
  text((left_ + right) / 2, height - 4, across_.label, R"(text-anchor="middle")");
  text(-(top + bottom) / 2, 10, up_.label, R"svg(text-anchor="middle" transform="rotate(-90)")svg");
}

double Canvas::x(double value) const {
  return left_ + share_of(across_, value) * (right - left_);
}

double Canvas::y(double value) const {
  return bottom - share_of(up_, value) * (bottom - top);
}

void Canvas::box(double x0, double y0, double x1, double y1, std::string_view colour) {
  add(fmt::format(R"(<path fill="{}" d="M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}z"/>)", colour, x(x0), y(y0),
                  x(x1), y(y1), x(x0)));
}

void Canvas::text(double x, double y, std::string_view text, std::string_view attributes) {
  if (!text.empty()) {
    add(fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escaped(text)));
  }
}

std::string palette(std::size_t index) {
  constexpr std::array<const char*, palette_size> colours = {"#2f7ed8", "#e8772e", "#1fa37a", "#c9508f",
                                                             "#8a6fd6", "#c7a008", "#28a9bd", "#8a94a3"};
  return colours[index % palette_size];
}

std::string legend(const std::vector<LegendEntry>& keys) {
  std::string items;
  for (const LegendEntry& key : keys) {
    if (!key.label.empty()) {
      items += fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", key.colour, escaped(key.label));
    }
  }
  return items.empty() ? "" : "<div class=\"legend\">" + items + "</div>\n";
}

} // namespace gradplan::report
