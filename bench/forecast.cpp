// The times of handing over forecasts and of deciding, in a receding loop on one core that looks 48 steps
// ahead. Every series gets a new forecast at every step: the file's values, with an error that grows with the
// lead.

#include "latency.hpp"

#include <gradplan/gradplan.hpp>

#include <cmath>

int main(int argc, char** argv) try {
  using namespace gradplan;
  constexpr int kDecisions = 2000;
  constexpr int kLookAhead = 48;
  if (argc < 3) {
    std::fprintf(stderr, "usage: %s PROBLEM SERIES [BUNDLE]\n", argv[0]);
    return 2;
  }
  const Model constant = Model::load({argv[1]});
  const std::vector<NonFluentSeries> actual = constant.read_series(Source::read(argv[2]));
  const Model model = constant.with_series(actual);
  Planner planner(model, {.execution = {.device = DeviceKind::Cpu, .threads = 1},
                          .mode = Mode::Online,
                          .look_ahead = kLookAhead,
                          .receding = true,
                          .bundle = argc > 3 ? argv[3] : ""});
  bench::Latencies handing(kDecisions);
  bench::Latencies deciding(kDecisions);
  std::vector<double> state(model.initial_state().begin(), model.initial_state().end());
  std::vector forecasts(actual.size(), std::vector<double>(kLookAhead));
  for (int step = 0; step < kDecisions; ++step) {
    for (std::size_t i = 0; i < actual.size(); ++i) {
      for (int lead = 0; lead < kLookAhead; ++lead) {
        const double error = 0.3 * lead / kLookAhead * std::sin(step + 0.2 * lead);
        forecasts[i][lead] = actual[i].values[(step + lead) % actual[i].values.size()] * (1 + error);
      }
    }
    handing.time([&] {
      for (std::size_t i = 0; i < actual.size(); ++i) {
        planner.forecast(step, actual[i].index, forecasts[i]);
      }
    });
    deciding.time([&] { planner.act(step, state); });
    state = planner.expected_plan().trajectory.steps.at(1).state;
  }
  handing.print("sets of forecasts");
  deciding.print("decisions");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
