#include "commands/commands.hpp"
#include "io/request_reader.hpp"

#include <algorithm>

namespace gradplan::cli {
namespace {

void write(JsonWriter& json, const Moments& moments) {
  json.begin_object().key("mean").real(moments.mean).key("sd").real(moments.sd).end_object();
}

void write(JsonWriter& json, const FluentTable& fluents, const std::vector<Moments>& moments) {
  json.begin_object();
  for (std::size_t index = 0; index < moments.size(); ++index) {
    write(json.key(fluents.name(index)), moments[index]);
  }
  json.end_object();
}

} // namespace

void run_step(const Job& job) {
  Simulator simulator(job.model, job.options.plan.execution);
  RequestReader requests(job.model, RequestReader::Form::Transition);
  const int samples = std::max(job.options.plan.samples, 1);
  JsonWriter json;
  while (const Request* request = requests.next()) {
    const TransitionSample sample = simulator.step(request->state, request->action, samples);
    json.begin_object();
    write(json.key("next"), requests.states(), sample.next);
    write(json.key("observation"), requests.observations(), sample.observation);
    write(json.key("reward"), sample.reward);
    json.key("terminal").real(sample.terminal).key("legal").boolean(sample.legal);
    json.end_object().finish();
  }
}

} // namespace gradplan::cli
