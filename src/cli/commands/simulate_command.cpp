#include "arguments/option_values.hpp"
#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "interrupt.hpp"
#include "io/json.hpp"
#include "io/output_file.hpp"
#include "logs/log_folder.hpp"
#include "report/wording.hpp"
#include "text/evaluation_report.hpp"
#include "text/progress.hpp"

#include <gradplan/report.hpp>

#include <fmt/format.h>

namespace gradplan::cli {
namespace {

struct Simulation {
  Evaluation evaluation;
  std::string policy;
  DeviceKind device = DeviceKind::Cpu;
  double seconds = 0;
};

Simulation simulate(const Options& options, const Model& model) {
  const double start = kWallClock.now();
  ScoringMonitor monitor(options);
  EvaluationOptions wanted = evaluation_options(options, model);
  wanted.monitor = &monitor;
  if (options.plan.start) {
    Policy policy = *options.plan.start;
    std::ranges::for_each(policy.warnings(options.plan.horizon), log_message);
    if (!policy.is_made_for(model.initial_state())) {
      log_message(other_start_warning);
    }
    return {policy.evaluate(options.plan.horizon, wanted, options.plan.execution.seed),
            std::string(name_of(policy_kinds, policy.kind())), DeviceKind::Reference,
            kWallClock.now() - start};
  }
  Simulator simulator(model, options.plan.execution);
  return {simulator.evaluate(options.baseline, options.plan.horizon, wanted),
          std::string(name_of(baselines, options.baseline)), simulator.device(), kWallClock.now() - start};
}

void print_document(const Job& job, const Options& options, const Simulation& result) {
  const Json seconds = {{"parse", job.parse_seconds}, {"simulate", result.seconds}, {"total", job.seconds()}};
  write_result({{"policy", result.policy},
                {"device", name_of(devices, result.device)},
                {"interrupted", interrupted()},
                {"seconds", seconds}},
               options, job.model, result.evaluation, {});
}

} // namespace

void run_simulate(const Job& job) {
  const Model& model = job.model;
  Options options = job.options;
  if (options.plan.start && options.plan.horizon == 0) {
    options.plan.horizon = options.plan.start->horizon();
  }
  const RunFolder folder(options);
  const Simulation result = simulate(options, model);
  const std::string policy = fmt::format("{} on {}", result.policy, name_of(devices, result.device));

  DeferredErrors errors;
  errors.attempt([&] { folder.write(model, result.evaluation); });
  if (!options.report_file.empty()) {
    const RunNotes notes{.subtitle = policy,
                         .horizon = options.plan.horizon,
                         .draws_path = options.display == Display::Navigation};
    errors.attempt([&] { write_atomically(options.report_file, run_page(model, result.evaluation, notes)); });
  }
  errors.attempt([&] {
    show_episode(options, model, result.evaluation);
    if (options.json) {
      print_document(job, options, result);
      return;
    }
    print(describe_evaluation(model, result.evaluation) + summary_line("policy", policy) +
          summary_line("time", fmt::format("{:.3f} s", job.seconds())) +
          (errors.is_empty() ? describe_files(options, {folder.path()}) : ""));
  });
  errors.rethrow();
}

} // namespace gradplan::cli
