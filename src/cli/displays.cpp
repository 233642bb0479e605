#include "displays.hpp"

#include "fluent_table.hpp"

#include <gradplan/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gradplan::cli {
namespace {

constexpr int plot_columns = 60;
constexpr int plot_rows = 20;

std::array<std::size_t, 2> coordinates(const Model& model) {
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

/// One coordinate at every step of an episode.
class Axis {
public:
  Axis(const Trajectory& episode, std::size_t index) {
    for (const Step& step : episode.steps) {
      add(step.state[index]);
    }
    add(episode.final_state[index]);
  }

  [[nodiscard]] std::size_t points() const { return values_.size(); }
  [[nodiscard]] double least() const { return least_; }
  [[nodiscard]] double most() const { return most_; }

  /// Which of `cells` a point falls in; the middle one if the coordinate never changes.
  [[nodiscard]] int cell(std::size_t point, int cells) const {
    const double share = (values_[point] - least_) / (most_ - least_);
    return static_cast<int>(
        std::lround((std::isnan(share) ? 0.5 : std::clamp(share, 0.0, 1.0)) * (cells - 1)));
  }

private:
  void add(double value) {
    values_.push_back(value);
    if (std::isfinite(value)) {
      least_ = std::min(least_, value);
      most_ = std::max(most_, value);
    }
  }

  std::vector<double> values_;
  double least_ = HUGE_VAL;
  double most_ = -HUGE_VAL;
};

} // namespace

void check_display(const Model& model, Display display) {
  if (display == Display::Navigation) {
    coordinates(model);
  }
}

void show_steps(const Model& model, const Trajectory& episode, Stream stream) {
  const FluentTable states(model, Vector::State);
  const FluentTable actions(model, Vector::Action);
  const std::vector<Step>& steps = episode.steps;
  print(fmt::format(">>> ROUND INIT, horizon = {}\n- states: {}\n\n", steps.size(),
                    states.describe(model.initial_state())),
        stream);
  std::vector<double> rewards;
  double objective = 0;
  for (std::size_t time = 0; time < steps.size(); ++time) {
    const Step& step = steps[time];
    const std::vector<double>& next = time + 1 < steps.size() ? steps[time + 1].state : episode.final_state;
    print(fmt::format("TIME = {}\n- action: {}\n- states: {}\nreward = {:.4f}\n\n", time,
                      actions.describe(step.action), states.describe(next), step.reward),
          stream);
    rewards.push_back(step.reward);
    objective += std::pow(model.discount(), time) * step.reward;
  }
  print(fmt::format(">>> ROUND END\n==> Objective value = {:.4f}\n==> rewards = [{:.4f}]\n\n", objective,
                    fmt::join(rewards, ", ")),
        stream);
}

std::string draw_path(const Model& model, const Trajectory& episode) {
  const auto [across, up] = coordinates(model);
  const Axis x(episode, across);
  const Axis y(episode, up);
  std::vector<std::string> rows(plot_rows, std::string(plot_columns, ' '));
  const auto mark = [&](std::size_t point, char symbol) {
    rows[plot_rows - 1 - y.cell(point, plot_rows)][x.cell(point, plot_columns)] = symbol;
  };
  for (std::size_t point = 0; point < x.points(); ++point) {
    mark(point, 'o');
  }
  mark(0, 'S');
  mark(x.points() - 1, 'E');

  const std::string border = "+" + std::string(plot_columns, '-') + "+\n";
  return fmt::format("{}|{}|\n{}across: {} from {:.4g} to {:.4g}\nup:     {} from {:.4g} to {:.4g}\n"
                     "S is the start, E the end, and o a step between them\n\n",
                     border, fmt::join(rows, "|\n|"), border, model.name(Vector::State, across), x.least(),
                     x.most(), model.name(Vector::State, up), y.least(), y.most());
}

} // namespace gradplan::cli
