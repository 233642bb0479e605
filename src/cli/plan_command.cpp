#include "displays.hpp"
#include "evaluation_report.hpp"
#include "interrupt.hpp"
#include "option_values.hpp"
#include "progress.hpp"
#include "version.hpp"
#include "wording.hpp"

#include <fmt/format.h>

namespace gradplan::cli {
namespace {

template <typename Number> std::string given_or_auto(const std::optional<Number>& number) {
  return number ? fmt::to_string(*number) : "auto";
}

std::optional<int> steps_executed(const Job& job) {
  return job.options.plan.horizon > 0 ? job.options.plan.horizon : job.model.horizon();
}

/// The settings, under tf-plan's labels.
std::string describe_settings(const Job& job) {
  const PlanOptions& plan = job.options.plan;
  const std::int64_t batch = plan.batch > 0 ? plan.batch : std::int64_t{plan.plans} * plan.samples;
  std::string files;
  for (const std::filesystem::path& file : job.options.files) {
    files += ' ' + file.string();
  }
  return fmt::format("Running {} ...\n>> RDDL:           {}\n>> Planning mode:   {}\n>> Horizon:         {}\n"
                     ">> Batch size:      {}\n>> Training epochs: {}\n>> Learning rate:   {}\n\n",
                     version(), printable(files), name_of(modes, plan.mode),
                     given_or_auto(steps_executed(job)), batch > 0 ? std::to_string(batch) : "auto",
                     given_or_auto(plan.budget.epochs), given_or_auto(plan.learning_rate));
}

std::string describe_tf_plan_totals(const Job& job, const Evaluation& evaluation,
                                    const PlanStatistics& statistics) {
  std::string text = fmt::format("\n>> total reward = {:.6f}\n\n", evaluation.mean);
  if (job.options.plan.mode != Mode::Offline) {
    text += fmt::format(">> total building time = {:.6e}\n>> total optimization time = {:.6e}\n",
                        statistics.compile_seconds, statistics.optimize_seconds);
  }
  return text;
}

std::string describe_work(const Job& job, const PlanStatistics& statistics) {
  const std::string search = fmt::format(
      "{} on {}: {} of {} x {}{}", name_of(modes, job.options.plan.mode), name_of(devices, statistics.device),
      counted(statistics.epochs, "epoch"), counted(statistics.plans, "plan"),
      counted(statistics.samples, "sample"), interrupted() ? ", interrupted" : "");
  const std::string time =
      fmt::format("{:.3f} s: parse {:.3f}, compile {:.3f}, optimize {:.3f}, evaluate {:.3f}",
                  job.clock.seconds(), job.parse_seconds, statistics.compile_seconds,
                  statistics.optimize_seconds, statistics.evaluate_seconds);
  return summary_line("planning", search) + summary_line("time", time);
}

void write_document(const Job& job, const Evaluation& evaluation, const PlanStatistics& statistics) {
  JsonWriter json;
  json.begin_object().key("mode").text(name_of(modes, job.options.plan.mode));
  json.key("device").text(name_of(devices, statistics.device)).key("epochs").integer(statistics.epochs);
  json.key("plans").integer(statistics.plans).key("samples").integer(statistics.samples);
  json.key("interrupted").boolean(interrupted());

  json.key("seconds").begin_object().key("parse").real(job.parse_seconds);
  json.key("compile").real(statistics.compile_seconds).key("optimize").real(statistics.optimize_seconds);
  json.key("evaluate").real(statistics.evaluate_seconds).key("total").real(job.clock.seconds()).end_object();
  write_evaluation(json, job.model, evaluation);
  json.end_object().finish();
}

} // namespace

void run_plan(const Job& job) {
  const Options& options = job.options;
  check_display(job.model, options.display);
  if (options.verbose) {
    print(describe_settings(job), text_stream(options));
  }
  Planner planner(job.model, with_progress(options));
  const GracefulInterrupt report_first(planner);
  const Evaluation evaluation = planner.evaluate(options.evaluation);
  const PlanStatistics statistics = planner.statistics();

  show_episode(job, evaluation);
  if (options.json) {
    write_document(job, evaluation, statistics);
    return;
  }
  print(describe_evaluation(job.model, evaluation) + describe_work(job, statistics));
  if (options.tf_plan_totals) {
    print(describe_tf_plan_totals(job, evaluation, statistics));
  }
}

} // namespace gradplan::cli
