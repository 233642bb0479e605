#include "text/evaluation_report.hpp"

#include "io/json.hpp"
#include "report/episodes.hpp"
#include "report/fluent_table.hpp"
#include "report/wording.hpp"
#include "text/displays.hpp"
#include "text/terminal.hpp"

#include <gradplan/report.hpp>

#include <fmt/format.h>

#include <limits>

namespace gradplan::cli {
namespace {

/// An episode with more values than this is shown only on request.
constexpr std::size_t most_values_shown = 1'000'000;

bool is_shown(const Options& options, const Model& model) {
  return options.whole_episode || basic_values(model) * steps_executed(options, model) <= most_values_shown;
}

/// A step at a time, since a tree of a whole large episode takes gigabytes. With `streamed`, `text` is
/// printed and emptied as it grows.
void append_trajectory(std::string& text, const Model& model, const Trajectory& episode, bool streamed) {
  constexpr std::size_t block_bytes = 65536;
  const FluentTable states(model, Vector::State);
  const FluentTable actions(model, Vector::Action);
  text += R"(, "trajectory": [)";
  for (const Step& step : episode.steps) {
    text.append(&step == episode.steps.data() ? "" : ", ").append(step_json(states, actions, step));
    if (streamed && text.size() >= block_bytes) {
      print(text);
      text.clear();
    }
  }
  text.append(R"(], "final_state": )").append(states.json(episode.final_state));
}

} // namespace

std::string describe_return(const Evaluation& evaluation) {
  if (evaluation.episodes == 1) {
    return fmt::format("{:.9g}", evaluation.mean);
  }
  return fmt::format("{:.7g} +- {:.3g} (mean and standard error of {} episodes)", evaluation.mean,
                     evaluation.standard_error, evaluation.episodes);
}

int steps_executed(const Options& options, const Model& model) {
  return options.plan.horizon > 0 ? options.plan.horizon : model.horizon().value_or(0);
}

EvaluationOptions evaluation_options(const Options& options, const Model& model) {
  EvaluationOptions wanted{options.episodes, is_shown(options, model) ? 1 : 0,
                           std::numeric_limits<std::size_t>::max()};
  const bool several = !options.report_file.empty() || (writes_logs(options) && options.episodes > 1);
  wanted.details =
      several || writes_logs(options) || (options.display == Display::Generic && wanted.trajectories > 0);
  if (wanted.details) {
    wanted.trajectories =
        several ? recording_for_page(model, steps_executed(options, model)).trajectories : 1;
  }
  return wanted;
}

void show_episode(const Options& options, const Model& model, const Evaluation& evaluation) {
  if (options.display != Display::None && !is_shown(options, model)) {
    log_message("the episode is too large to show without --trajectory");
  } else if (options.display == Display::Generic) {
    show_steps(model, evaluation.trajectories.at(0), text_stream(options));
  } else if (options.display == Display::Navigation) {
    print(draw_path(model, evaluation.trajectories.at(0)), text_stream(options));
  } else if (options.tf_plan_command && !options.json) {
    print(tabulate_steps(model, evaluation.trajectories.at(0)));
  }
  for (const std::string& constraint : evaluation.broken) {
    log_message(constraint);
  }
}

Json score_json(const Evaluation& evaluation) {
  return {
      {"return",
       {{"mean", evaluation.mean}, {"stderr", evaluation.standard_error}, {"episodes", evaluation.episodes}}},
      {"violations",
       {{"preconditions", evaluation.precondition_violations},
        {"invariants", evaluation.invariant_violations}}}};
}

void write_result(Json before, const Options& options, const Model& model, const Evaluation& evaluation,
                  const Json& after, std::string* target) {
  before.update({{"domain", model.domain_name()}, {"instance", model.instance_name()}});
  before.update(score_json(evaluation));
  before["broken"] = evaluation.broken;
  before["broken_invariants"] = Json::array();
  for (const BrokenInvariant& invariant : evaluation.broken_invariants) {
    before["broken_invariants"].push_back(
        {{"place", invariant.place}, {"steps", invariant.steps}, {"share", invariant.share}});
  }
  std::string text = json_text(before);
  text.pop_back(); // The closing brace.
  if (!evaluation.trajectories.empty() && is_shown(options, model)) {
    append_trajectory(text, model, evaluation.trajectories[0], target == nullptr);
  }
  text += after.empty() ? "}" : ", " + json_text(after).substr(1);
  if (target != nullptr) {
    *target = std::move(text);
  } else {
    print(text + '\n');
  }
}

std::string describe_evaluation(const Model& model, const Evaluation& evaluation) {
  std::string breaks;
  for (const BrokenInvariant& invariant : evaluation.broken_invariants) {
    breaks += summary_line("invariant", fmt::format("{} was broken in {:.3g}% of the steps",
                                                    printable(invariant.place), 100 * invariant.share));
  }
  return summary_line("problem", model.domain_name() + ", instance " + model.instance_name()) +
         summary_line("return", styled(describe_return(evaluation), Style::Bold)) +
         summary_line("violations", styled(describe_violations(evaluation),
                                           evaluation.broken.empty() ? Style::Green : Style::Red)) +
         breaks;
}

std::string describe_files(const Options& options, const std::vector<std::filesystem::path>& logs) {
  std::string logged = logs.empty() ? "" : logs.front().string();
  logged += logs.size() > 1 ? " to " + logs.back().filename().string() : "";
  std::string text;
  for (const auto& [label, path] : {std::pair{"saved", options.save.string()},
                                    {"logs", logged},
                                    {"report", options.report_file.string()}}) {
    text += path.empty() ? "" : summary_line(label, printable(path));
  }
  return text;
}

} // namespace gradplan::cli
