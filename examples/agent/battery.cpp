// A battery in a receding loop: at each hour a new forecast goes in, and a schedule for two days comes out.

#include <gradplan/gradplan.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace {

constexpr int kLookAhead = 48;

/// Stands for a weather service or a market: it is right about this hour, and less so about later ones.
void make_forecast(const std::vector<double>& actual, int hour, std::vector<double>& forecast) {
  for (int lead = 0; lead < kLookAhead; ++lead) {
    const double error = 0.3 * lead / kLookAhead * std::sin(hour + 0.2 * lead);
    forecast[lead] = actual[(hour + lead) % actual.size()] * (1 + error);
  }
}

void run_week(const char* problem, const char* csv, const char* bundle) {
  const auto print = [](const std::string& warning) { std::cerr << warning << '\n'; };
  const gradplan::Model constant = gradplan::Model::load({problem});
  const std::vector<gradplan::NonFluentSeries> actual =
      constant.read_series(gradplan::Source::read(csv), print);
  const gradplan::Model model = constant.with_series(actual);

  gradplan::PlanOptions options;
  options.mode = gradplan::Mode::Online;
  options.receding = true;
  options.look_ahead = kLookAhead;
  options.bundle = bundle;
  options.execution.on_warning = print;
  gradplan::Planner planner(model, options);

  gradplan::Simulator house(model, {.device = gradplan::DeviceKind::Reference});
  std::vector<double> state(model.initial_state().begin(), model.initial_state().end());
  std::vector<double> forecast(kLookAhead);
  const std::size_t charge = model.index(gradplan::Vector::State, "charge");
  double total = 0;
  for (int hour = 0; hour < model.horizon(); ++hour) {
    for (const gradplan::NonFluentSeries& series : actual) {
      make_forecast(series.values, hour, forecast);
      planner.forecast(hour, series.index, forecast);
    }
    const gradplan::TransitionSample outcome = house.step_at(hour, state, planner.act(hour, state));
    if (hour % 24 == 0) {
      std::cout << "hour " << hour << ": " << state[charge] << " kWh, and "
                << planner.expected_plan().trajectory.steps.at(18).state[charge]
                << " kWh expected at 18:00\n";
    }
    std::ranges::transform(outcome.next, state.begin(), &gradplan::Moments::mean);
    total += outcome.reward.mean;
  }
  std::cout << "return " << total << '\n';
}

} // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: battery battery.rddl battery.csv [BUNDLE]\n";
    return 2;
  }
  try {
    run_week(argv[1], argv[2], argc > 3 ? argv[3] : "");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
