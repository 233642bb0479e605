#include "commands/commands.hpp"
#include "commands/runs.hpp"
#include "interrupt.hpp"
#include "io/json.hpp"
#include "io/output_file.hpp"
#include "report/wording.hpp"
#include "text/displays.hpp"
#include "text/evaluation_report.hpp"
#include "text/plan_report.hpp"

#include <gradplan/report.hpp>

namespace gradplan::cli {
namespace {

void print_document(const Options& options, const Model& model, const Runs& runs, Seconds seconds) {
  Json each = Json::array();
  for (const Run& run : runs.each) {
    each.push_back(score_json(run.evaluation));
    each.back()["folder"] = run.folder.empty() ? Json() : Json(run.folder.string());
  }
  write_result(planning_json(options, runs.statistics, seconds, interrupted()), options, model,
               runs.evaluation, {{"runs", each}});
}

void print_summary(const Options& options, const Model& model, const Runs& runs, Seconds seconds,
                   bool all_written) {
  std::string text = describe_evaluation(model, runs.evaluation);
  std::vector<std::filesystem::path> logs;
  for (const Run& run : runs.each) {
    if (runs.each.size() > 1) {
      text += summary_line("seed " + std::to_string(run.seed), describe_return(run.evaluation));
    }
    if (!run.folder.empty()) {
      logs.push_back(run.folder);
    }
  }
  text += describe_work(options, runs.statistics, seconds, interrupted());
  text += all_written ? describe_files(options, logs) : "";
  if (options.command_name.empty() || options.verbose) {
    text += describe_tf_plan_totals(options, runs.evaluation, runs.statistics, runs.history);
  }
  print(text);
}

} // namespace

void run_plan(const Job& job) {
  const Model& model = job.model;
  const Options& options = job.options;
  if (options.verbose) {
    print(describe_tf_plan_settings(options, model), text_stream(options));
  }
  DeferredErrors errors;
  const Runs runs = make_runs(options, model, errors);
  if (!options.report_file.empty()) {
    const std::string page = run_page(
        model, runs.evaluation,
        {describe_search(options, runs.statistics), options.plan.horizon, runs.statistics, runs.history.curve,
         options.plan.mode != Mode::Offline, options.display == Display::Navigation});
    errors.attempt([&] { write_atomically(options.report_file, page); });
  }
  errors.attempt([&] {
    const Seconds seconds{job.parse_seconds, job.seconds()};
    show_episode(options, model, runs.evaluation);
    options.json ? print_document(options, model, runs, seconds)
                 : print_summary(options, model, runs, seconds, errors.is_empty());
  });
  errors.rethrow();
}

} // namespace gradplan::cli
