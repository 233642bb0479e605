#include "commands/commands.hpp"
#include "io/json_writer.hpp"
#include "io/output.hpp"
#include "text/wording.hpp"

#include <gradplan/summary.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace gradplan::cli {
namespace {

std::int64_t count(const Model& model, Vector vector) {
  return static_cast<std::int64_t>(model.size(vector));
}

std::string describe(const Model& model, const Summary& summary) {
  const std::string horizon = model.horizon() ? counted(*model.horizon(), "step") : "unbounded";
  std::string text = summary_line("problem", model.domain_name() + ", instance " + model.instance_name());
  text += summary_line("horizon", fmt::format("{}, discount {}", horizon, model.discount()));
  text +=
      summary_line("fluents", fmt::format("{} state, {} action, {} observation", count(model, Vector::State),
                                          count(model, Vector::Action), count(model, Vector::Observation)));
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

void write_document(const Model& model, const Summary& summary) {
  JsonWriter json;
  json.begin_object().key("domain").text(model.domain_name()).key("instance").text(model.instance_name());
  model.horizon() ? json.key("horizon").integer(*model.horizon()) : json.key("horizon").null();
  json.key("discount").real(model.discount());
  json.key("states")
      .integer(count(model, Vector::State))
      .key("actions")
      .integer(count(model, Vector::Action));
  json.key("observations").integer(count(model, Vector::Observation));
  json.key("stochastic").boolean(summary.stochastic).key("terms").integer(summary.terms);
  json.key("bounds").begin_array();
  for (const ActionBounds& bounds : summary.bounds) {
    json.begin_object().key("fluent").text(bounds.fluent);
    json.key("lower").real(bounds.lower).key("upper").real(bounds.upper);
    json.key("reads_state").boolean(bounds.reads_state).end_object();
  }
  json.end_array()
      .key("approximations")
      .texts(summary.approximations)
      .key("warnings")
      .texts(model.warnings());
  json.end_object().finish();
}

} // namespace

void run_check(const Job& job) {
  const Summary summary = summarize(job.model);
  if (job.options.json) {
    write_document(job.model, summary);
  } else {
    print(describe(job.model, summary));
  }
}

} // namespace gradplan::cli
