#include "commands/commands.hpp"
#include "io/json.hpp"
#include "report/wording.hpp"

#include <gradplan/summary.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gradplan::cli {
namespace {

std::string describe(const Model& model, const Summary& summary) {
  const std::string horizon = model.horizon() ? counted(*model.horizon(), "step") : "unbounded";
  std::string text = summary_line("problem", model.domain_name() + ", instance " + model.instance_name());
  text += summary_line("horizon", fmt::format("{}, discount {}", horizon, model.discount()));
  text +=
      summary_line("fluents", fmt::format("{} state, {} action, {} observation", model.size(Vector::State),
                                          model.size(Vector::Action), model.size(Vector::Observation)));
  text += summary_line("dynamics",
                       fmt::format("{}, {} a step", summary.stochastic ? "stochastic" : "deterministic",
                                   counted(summary.terms, "aggregation term")));
  for (const ActionBounds& bounds : summary.bounds) {
    text += summary_line(&bounds == &summary.bounds.front() ? "bounds" : "",
                         fmt::format("{:.6g} <= {} <= {:.6g}{}", bounds.lower, bounds.fluent, bounds.upper,
                                     bounds.reads_state ? ", tightened by the state" : ""));
  }
  if (!summary.approximations.empty()) {
    text += fmt::format("\nThe planner treats these approximately:\n{}\n",
                        fmt::join(summary.approximations, "\n"));
  }
  return printable(text);
}

Json summary_json(const Model& model, const Summary& summary) {
  Json bounds = Json::array();
  for (const auto& [fluent, lower, upper, reads_state] : summary.bounds) {
    bounds.push_back({{"fluent", fluent}, {"lower", lower}, {"upper", upper}, {"reads_state", reads_state}});
  }
  return {{"domain", model.domain_name()},
          {"instance", model.instance_name()},
          {"horizon", or_null(model.horizon())},
          {"discount", model.discount()},
          {"states", model.size(Vector::State)},
          {"actions", model.size(Vector::Action)},
          {"observations", model.size(Vector::Observation)},
          {"stochastic", summary.stochastic},
          {"terms", summary.terms},
          {"bounds", bounds},
          {"approximations", summary.approximations},
          {"warnings", model.warnings()}};
}

} // namespace

void run_check(const Job& job) {
  const Summary summary = summarize(job.model);
  job.options.json ? print_json(summary_json(job.model, summary)) : print(describe(job.model, summary));
}

} // namespace gradplan::cli
