#include "evaluation_report.hpp"

#include "displays.hpp"
#include "fluent_table.hpp"
#include "output.hpp"
#include "wording.hpp"

#include <fmt/format.h>

namespace gradplan::cli {
namespace {

void write_trajectory(JsonWriter& json, const Model& model, const Trajectory& episode) {
  const FluentTable states(model, Vector::State);
  const FluentTable actions(model, Vector::Action);
  json.key("trajectory").begin_array();
  for (const Step& step : episode.steps) {
    json.begin_object();
    states.write(json.key("state"), step.state);
    actions.write(json.key("action"), step.action);
    json.key("reward").real(step.reward).end_object();
  }
  json.end_array();
  states.write(json.key("final_state"), episode.final_state);
}

std::string describe_return(const Evaluation& evaluation) {
  if (evaluation.episodes == 1) {
    return fmt::format("{:.9g}", evaluation.mean);
  }
  return fmt::format("{:.7g} +- {:.3g} (mean and standard error of {} episodes)", evaluation.mean,
                     evaluation.standard_error, evaluation.episodes);
}

std::string describe_violations(const Evaluation& evaluation) {
  if (evaluation.precondition_violations == 0 && evaluation.invariant_violations == 0) {
    return "none";
  }
  return fmt::format("{} with an illegal action, {} with a broken state-invariant",
                     counted(evaluation.precondition_violations, "step"), evaluation.invariant_violations);
}

} // namespace

void show_episode(const Job& job, const Evaluation& evaluation) {
  if (job.options.display != Display::None && evaluation.trajectories.empty()) {
    log_message("the episode is too large to show without --trajectory");
  } else if (job.options.display == Display::Generic) {
    show_steps(job.model, evaluation.trajectories[0], text_stream(job.options));
  } else if (job.options.display == Display::Navigation) {
    print(draw_path(job.model, evaluation.trajectories[0]), text_stream(job.options));
  }
  for (const std::string& constraint : evaluation.broken) {
    log_message(constraint);
  }
}

void write_evaluation(JsonWriter& json, const Model& model, const Evaluation& evaluation) {
  json.key("domain").text(model.domain_name()).key("instance").text(model.instance_name());
  json.key("return").begin_object();
  json.key("mean").real(evaluation.mean).key("stderr").real(evaluation.standard_error);
  json.key("episodes").integer(evaluation.episodes).end_object();

  json.key("violations").begin_object();
  json.key("preconditions").integer(evaluation.precondition_violations);
  json.key("invariants").integer(evaluation.invariant_violations).end_object();
  json.key("broken").texts(evaluation.broken);
  if (!evaluation.trajectories.empty()) {
    write_trajectory(json, model, evaluation.trajectories[0]);
  }
}

std::string describe_evaluation(const Model& model, const Evaluation& evaluation) {
  return summary_line("problem", model.domain_name() + ", instance " + model.instance_name()) +
         summary_line("return", describe_return(evaluation)) +
         summary_line("violations", describe_violations(evaluation));
}

} // namespace gradplan::cli
