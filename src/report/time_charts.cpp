#include "report/time_charts.hpp"

#include "report/block_charts.hpp"
#include "report/fluent_table.hpp"

#include <gradplan/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace gradplan::report {
namespace {

// These keep the page small and legible whatever the problem's size.
constexpr std::size_t most_points = 400;
/// A section with no more ground fluents than this gives each number a chart of its own.
constexpr std::size_t most_charted_separately = 12;
constexpr std::size_t most_lines = 6;
constexpr std::size_t sample_lines = 4;
constexpr std::size_t most_rows = 64;
constexpr std::size_t most_columns = 100;
constexpr std::size_t most_fluents = 36;
constexpr std::size_t most_paths = 40;

/// A value at a step of an episode; NaN once the episode has ended.
using ValueReader = std::function<double(const Trajectory& episode, std::size_t time)>;

bool is_number(ValueKind kind) {
  return kind == ValueKind::Real || kind == ValueKind::Int;
}

std::size_t longest(const Evaluation& evaluation) {
  std::size_t steps = 0;
  for (const Trajectory& episode : evaluation.trajectories) {
    steps = std::max(steps, episode.steps.size());
  }
  return steps;
}

/// Evenly spaced times below `count`, with the first and the last.
std::vector<std::size_t> times_drawn(std::size_t count) {
  std::vector<std::size_t> times(std::min(count, most_points));
  for (std::size_t i = 1; i < times.size(); ++i) {
    times[i] = i * (count - 1) / (times.size() - 1);
  }
  return times;
}

/// The median over the episodes, in a band from the 10th to the 90th percentile.
Series spread_of(std::span<const Trajectory> episodes, std::size_t times, const ValueReader& read) {
  Series series;
  for (const std::size_t time : times_drawn(times)) {
    std::vector<double> values;
    for (const Trajectory& episode : episodes) {
      if (const double value = read(episode, time); !std::isnan(value)) {
        values.push_back(value);
      }
    }
    std::ranges::sort(values);
    const auto quantile = [&](double share) {
      const double rank = share * (static_cast<double>(values.size()) - 1);
      return Point{static_cast<double>(time), values.empty() ? NAN : values[std::lround(rank)]};
    };
    series.line.push_back(quantile(0.5));
    if (episodes.size() > 1) {
      series.low.push_back(quantile(0.1));
      series.high.push_back(quantile(0.9));
    }
  }
  return series;
}

double value_at(const Trajectory& episode, Vector vector, std::size_t index, std::size_t time) {
  if (time < episode.steps.size()) {
    return (vector == Vector::State ? episode.steps[time].state : episode.steps[time].action)[index];
  }
  return vector == Vector::State && time == episode.steps.size() ? episode.final_state[index] : NAN;
}

/// The charts of the ground fluents from `first` to `end`, which belong to one fluent.
class FluentCharts {
public:
  FluentCharts(const FluentTable& table, Vector vector, const Evaluation& evaluation, std::size_t first,
               std::size_t end)
      : table_(table), vector_(vector), evaluation_(evaluation), first_(first), count_(end - first),
        times_(std::max<std::size_t>(longest(evaluation) + (vector == Vector::State ? 1 : 0), 1)) {}

  void add_to(Page& page) const {
    const std::string_view title =
        count_ == 1 ? std::string_view(table_.name(first_)) : table_.fluent(first_);
    const ValueKind kind = table_.kind(first_);
    if (is_number(kind)) {
      page.card(title,
                count_ > most_lines ? fmt::format("The {} of {} that vary most", sample_lines, count_) : "",
                lines());
    }
    if (!is_number(kind) || count_ > most_lines) {
      page.card(title, heat_caption(kind), draw(heat_map(kind == ValueKind::Object)));
    }
  }

private:
  /// `a,b` for `flow(a,b)`.
  [[nodiscard]] std::string objects(std::size_t index) const {
    const std::string inside = table_.name(index).substr(table_.fluent(index).size());
    return inside.empty() ? "" : inside.substr(1, inside.size() - 2);
  }

  [[nodiscard]] std::vector<std::size_t> lines_drawn() const {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t index = first_; index < first_ + count_; ++index) {
      Extent extent;
      for (std::size_t time = 0; count_ > most_lines && time < times_; ++time) {
        extent.add(value_at(evaluation_.trajectories[0], vector_, index, time));
      }
      ranked.emplace_back(-extent.width(), index);
    }
    std::ranges::sort(ranked);
    std::vector<std::size_t> chosen(count_ > most_lines ? sample_lines : count_);
    std::ranges::transform(std::span(ranked).first(chosen.size()), chosen.begin(),
                           [](const auto& entry) { return entry.second; });
    return chosen;
  }

  [[nodiscard]] Polyline bound(std::size_t index, double Range::* side) const {
    const ValueReader read = [&](const Trajectory& episode, std::size_t time) -> double {
      if (vector_ == Vector::State) {
        return evaluation_.state_bounds[index].*side;
      }
      return time < episode.steps.size() ? episode.steps[time].action_bounds[index].*side : NAN;
    };
    return spread_of(evaluation_.trajectories, times_, read).line;
  }

  [[nodiscard]] std::string lines() const {
    LineChart chart{{"step", Unit::Count},
                    {"", table_.kind(first_) == ValueKind::Int ? Unit::Count : Unit::Real}};
    for (const std::size_t index : lines_drawn()) {
      Series& series = chart.series.emplace_back(
          spread_of(evaluation_.trajectories, times_, [&](const Trajectory& episode, std::size_t time) {
            return value_at(episode, vector_, index, time);
          }));
      series.label = count_ > 1 ? objects(index) : "";
      series.bounds = {bound(index, &Range::lower), bound(index, &Range::upper)};
    }
    return draw(std::move(chart));
  }

  [[nodiscard]] std::string heat_caption(ValueKind kind) const {
    if (kind == ValueKind::Object) {
      return count_ > most_rows ? fmt::format("{} of {}, in the first episode", most_rows, count_)
                                : "In the first episode";
    }
    return fmt::format("{}{}", kind == ValueKind::Bool ? "The share that is true" : "The mean",
                       count_ > most_rows ? fmt::format(", for all {} in {} groups", count_, most_rows) : "");
  }

  [[nodiscard]] double mean(std::size_t row, std::size_t rows, std::size_t column,
                            std::size_t columns) const {
    double sum = 0;
    double count = 0;
    for (const Trajectory& episode : evaluation_.trajectories) {
      for (std::size_t time = column * times_ / columns; time < (column + 1) * times_ / columns; ++time) {
        for (std::size_t ground = row * count_ / rows; ground < (row + 1) * count_ / rows; ++ground) {
          const double value = value_at(episode, vector_, first_ + ground, time);
          sum += std::isnan(value) ? 0 : value;
          count += std::isnan(value) ? 0 : 1;
        }
      }
    }
    return sum / count;
  }

  /// Named values have no mean, so they are sampled.
  [[nodiscard]] HeatMap heat_map(bool named) const {
    const std::size_t rows = std::min(count_, most_rows);
    const std::size_t columns = std::min(times_, most_columns);
    HeatMap map{{}, {}, static_cast<double>(times_)};
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t index = first_ + row * count_ / rows;
      map.rows.push_back(objects(index));
      std::vector<double>& cells = map.cells.emplace_back();
      for (std::size_t column = 0; column < columns; ++column) {
        cells.push_back(named
                            ? value_at(evaluation_.trajectories[0], vector_, index, column * times_ / columns)
                            : mean(row, rows, column, columns));
      }
    }
    if (const std::span<const std::string> names = table_.value_names(first_); names.size() <= palette_size) {
      map.categories.assign(names.begin(), names.end());
    }
    return map;
  }

  const FluentTable& table_;
  Vector vector_;
  const Evaluation& evaluation_;
  std::size_t first_;
  std::size_t count_;
  std::size_t times_;
};

} // namespace

std::string spread_note(const Evaluation& evaluation) {
  const std::size_t count = evaluation.trajectories.size();
  return count > 1 ? fmt::format("Median of {} episodes, with the middle 80% shaded", count) : "One episode";
}

std::string draw_rewards(const Evaluation& evaluation) {
  const ValueReader reward = [](const Trajectory& episode, std::size_t time) -> double {
    return time < episode.steps.size() ? episode.steps[time].reward : NAN;
  };
  return draw({{"step", Unit::Count}, {}, {spread_of(evaluation.trajectories, longest(evaluation), reward)}});
}

std::array<std::size_t, 2> path_coordinates(const Model& model) {
  std::vector<std::size_t> reals;
  for (std::size_t index = 0; index < model.size(Vector::State); ++index) {
    if (model.kind(Vector::State, index) == ValueKind::Real) {
      reals.push_back(index);
    }
    if (reals.size() == 2) {
      return {reals[0], reals[1]};
    }
  }
  throw Error(Error::Kind::Usage, "--viz navigation needs two real state fluents to plot");
}

std::string draw_paths(const Model& model, const Evaluation& evaluation) {
  const std::array<std::size_t, 2> fluents = path_coordinates(model);
  Series series;
  for (const Trajectory& episode :
       std::span(evaluation.trajectories).first(std::min(evaluation.trajectories.size(), most_paths))) {
    Polyline& path = series.line.empty() ? series.line : series.others.emplace_back();
    for (const std::size_t time : times_drawn(episode.steps.size() + 1)) {
      path.push_back({value_at(episode, Vector::State, fluents[0], time),
                      value_at(episode, Vector::State, fluents[1], time)});
    }
  }
  return draw({{model.name(Vector::State, fluents[0])},
               {model.name(Vector::State, fluents[1])},
               {series},
               {{series.line.front(), "start"}, {series.line.back(), "end"}},
               true});
}

void add_series_section(Page& page, const Model& model, const Evaluation& evaluation) {
  const std::vector<NonFluentSeries> all = model.series();
  if (all.empty()) {
    return;
  }
  page.section("Series", all.size() > most_fluents
                             ? fmt::format("These are the first {} of {}.", most_fluents, all.size())
                             : "");
  for (const NonFluentSeries& each : std::span(all).first(std::min(all.size(), most_fluents))) {
    Series series;
    for (const std::size_t time : times_drawn(longest(evaluation))) {
      const auto row = std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(time) - each.first_step, 0,
                                                  std::ssize(each.values) - 1);
      series.line.push_back({static_cast<double>(time), each.values[row]});
    }
    page.card(model.name(Vector::NonFluent, each.index), "", draw({{"step", Unit::Count}, {}, {series}}));
  }
}

void add_fluent_section(Page& page, const Model& model, const Evaluation& evaluation, Vector vector) {
  const FluentTable table(model, vector);
  std::vector<std::size_t> starts;
  for (std::size_t index = 0; index < table.size(); ++index) {
    if (index == 0 || (table.size() <= most_charted_separately && is_number(table.kind(index))) ||
        table.fluent(index) != table.fluent(index - 1)) {
      starts.push_back(index);
    }
  }
  if (starts.empty()) {
    return;
  }
  const std::size_t fluents = starts.size();
  starts.push_back(table.size());
  page.section(vector == Vector::State ? "States" : "Actions",
               fmt::format("{}. Dashed lines are bounds from the {}.{}", spread_note(evaluation),
                           vector == Vector::State ? "state-invariants" : "preconditions",
                           fluents > most_fluents
                               ? fmt::format(" These are the first {} of {} fluents.", most_fluents, fluents)
                               : ""));
  for (std::size_t i = 0; i < std::min(fluents, most_fluents); ++i) {
    FluentCharts(table, vector, evaluation, starts[i], starts[i + 1]).add_to(page);
  }
}

} // namespace gradplan::report
