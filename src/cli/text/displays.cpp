#include "text/displays.hpp"

#include "report/canvas.hpp"
#include "report/fluent_table.hpp"
#include "report/table.hpp"
#include "report/time_charts.hpp"

#include <gradplan/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan::cli {
namespace {

constexpr int plot_columns = 60;
constexpr int plot_rows = 20;

constexpr std::size_t most_non_fluents = 10'000;
constexpr std::size_t most_rows = 60;

/// All of them where they are few, and otherwise some of those that the instance sets.
std::string describe_non_fluents(const Model& model) {
  const std::size_t count = model.size(Vector::NonFluent);
  std::vector<NonFluentValue> shown;
  if (count > most_non_fluents) {
    shown = model.non_fluents();
    shown.resize(std::min(shown.size(), most_non_fluents));
  }
  for (std::size_t index = 0; count <= most_non_fluents && index < count; ++index) {
    shown.push_back({index, model.non_fluent(index)});
  }
  std::vector<std::string> parts;
  parts.reserve(shown.size() + 1);
  for (const auto& [index, value] : shown) {
    parts.push_back(model.name(Vector::NonFluent, index) + " = " +
                    describe_value(model, Vector::NonFluent, index, value));
  }
  if (shown.size() < count) {
    parts.push_back(fmt::format("and {} more", count - shown.size()));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Nothing if there is no text.
std::string fluent_line(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("- {}: {}\n", label, text);
}

/// Which of `cells` a value falls in; the middle one if the extent has no width.
int cell_of(double value, const Extent& extent, int cells) {
  const double share = (value - extent.least) / extent.width();
  return static_cast<int>(std::lround((std::isnan(share) ? 0.5 : std::clamp(share, 0.0, 1.0)) * (cells - 1)));
}

const std::vector<double>& state_at(const Trajectory& episode, std::size_t time) {
  return time < episode.steps.size() ? episode.steps[time].state : episode.final_state;
}

} // namespace

void show_steps(const Model& model, const Trajectory& episode, Stream stream) {
  const FluentTable states(model, Vector::State);
  const FluentTable actions(model, Vector::Action);
  const FluentTable intermediates(model, Vector::Intermediate);
  const FluentTable observations(model, Vector::Observation);
  const std::vector<Step>& steps = episode.steps;
  print(fmt::format(">>> ROUND INIT, horizon = {}\n{}- states: {}\n\n", steps.size(),
                    fluent_line("non-fluents", describe_non_fluents(model)),
                    states.describe(model.initial_state())),
        stream);
  std::vector<double> rewards;
  double objective = 0;
  for (std::size_t time = 0; time < steps.size(); ++time) {
    const Step& step = steps[time];
    print(fmt::format("TIME = {}\n- action: {}\n{}- states: {}\n{}reward = {:.4f}\n\n", time,
                      actions.describe(step.action),
                      fluent_line("interms", intermediates.describe(step.intermediate)),
                      states.describe(state_at(episode, time + 1)),
                      fluent_line("observations", observations.describe(step.observation)), step.reward),
          stream);
    rewards.push_back(step.reward);
    objective += std::pow(model.discount(), time) * step.reward;
  }
  print(fmt::format(">>> ROUND END\n==> Objective value = {:.4f}\n==> rewards = [{:.4f}]\n\n", objective,
                    fmt::join(rewards, ", ")),
        stream);
}

std::string tabulate_steps(const Model& model, const Trajectory& episode) {
  constexpr std::size_t most_of_a_kind = 3;
  const auto row_of = [&](const std::string& label, const Step* step) {
    Row row = {label};
    for (const auto& [vector, values] :
         {std::pair{Vector::State, &Step::state}, {Vector::Action, &Step::action}}) {
      for (std::size_t index = 0; index < std::min(model.size(vector), most_of_a_kind); ++index) {
        row.push_back(step == nullptr ? model.name(vector, index)
                                      : describe_value(model, vector, index, (step->*values)[index]));
      }
      row.resize(row.size() + (model.size(vector) > most_of_a_kind ? 1 : 0), "...");
    }
    row.push_back(step == nullptr ? "reward" : fmt::format("{:.6g}", step->reward));
    return row;
  };
  std::vector<Row> rows = {row_of("step", nullptr)};
  const std::size_t count = episode.steps.size();
  for (std::size_t time = 0; time < count; ++time) {
    if (time < most_rows / 2 || time + most_rows / 2 >= count) {
      rows.push_back(row_of(std::to_string(time), &episode.steps[time]));
    } else if (time == most_rows / 2) {
      rows.push_back({"..."});
    }
  }
  return table(rows) + '\n';
}

std::string draw_path(const Model& model, const Trajectory& episode) {
  const std::array<std::size_t, 2> fluents = path_coordinates(model);
  const std::size_t end = episode.steps.size();
  Extent x;
  Extent y;
  for (std::size_t time = 0; time <= end; ++time) {
    x.add(state_at(episode, time)[fluents[0]]);
    y.add(state_at(episode, time)[fluents[1]]);
  }
  std::vector<std::string> rows(plot_rows, std::string(plot_columns, ' '));
  const auto mark = [&](std::size_t time, char symbol) {
    const std::vector<double>& state = state_at(episode, time);
    rows[plot_rows - 1 - cell_of(state[fluents[1]], y, plot_rows)]
        [cell_of(state[fluents[0]], x, plot_columns)] = symbol;
  };
  for (std::size_t time = 1; time < end; ++time) {
    mark(time, 'o');
  }
  mark(0, 'S');
  mark(end, 'E');

  const std::string border = "+" + std::string(plot_columns, '-') + "+\n";
  return fmt::format("{}|{}|\n{}across: {} from {:.4g} to {:.4g}\nup:     {} from {:.4g} to {:.4g}\n"
                     "S is the start, E the end, and o a step between them\n\n",
                     border, fmt::join(rows, "|\n|"), border, model.name(Vector::State, fluents[0]), x.least,
                     x.most, model.name(Vector::State, fluents[1]), y.least, y.most);
}

} // namespace gradplan::cli
