#include "displays.hpp"
#include "evaluation_report.hpp"
#include "option_values.hpp"
#include "wording.hpp"

#include <fmt/format.h>

namespace gradplan::cli {

void run_simulate(const Job& job) {
  const Options& options = job.options;
  check_display(job.model, options.display);
  const Stopwatch simulating;
  Simulator simulator(job.model, options.plan.execution);
  const Evaluation evaluation =
      simulator.evaluate(options.baseline, options.plan.horizon, options.evaluation);
  const double simulate_seconds = simulating.seconds();
  const std::string_view policy = name_of(baselines, options.baseline);
  const std::string_view device = name_of(devices, simulator.device());

  show_episode(job, evaluation);
  if (!options.json) {
    print(describe_evaluation(job.model, evaluation) +
          summary_line("policy", fmt::format("{} on {}", policy, device)) +
          summary_line("time", fmt::format("{:.3f} s", job.clock.seconds())));
    return;
  }
  JsonWriter json;
  json.begin_object().key("policy").text(policy).key("device").text(device);
  json.key("seconds").begin_object().key("parse").real(job.parse_seconds);
  json.key("simulate").real(simulate_seconds).key("total").real(job.clock.seconds()).end_object();
  write_evaluation(json, job.model, evaluation);
  json.end_object().finish();
}

} // namespace gradplan::cli
