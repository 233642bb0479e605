#include "commands/commands.hpp"
#include "io/json.hpp"
#include "io/request_reader.hpp"

#include <algorithm>

namespace gradplan::cli {
namespace {

void write_moments(Json& object, const Moments& moments) {
  object["mean"] = moments.mean;
  object["sd"] = moments.sd;
}

void write_moments(Json& object, const std::vector<Moments>& moments) {
  auto next = moments.begin();
  for (Json& member : object) {
    write_moments(member, *next++);
  }
}

} // namespace

void run_step(const Job& job) {
  Simulator simulator(job.model, job.options.plan.execution);
  RequestReader requests(job.model, RequestReader::Form::Transition);
  const int samples = std::max(job.options.plan.samples, 1);
  Json reply = {{"next", requests.states().json_object()},
                {"observation", requests.observations().json_object()}};
  while (const Request* request = requests.next()) {
    const TransitionSample sample = simulator.step(request->state, request->action, samples);
    write_moments(reply["next"], sample.next);
    write_moments(reply["observation"], sample.observation);
    write_moments(reply["reward"], sample.reward);
    reply["terminal"] = sample.terminal;
    reply["legal"] = sample.legal;
    print_json(reply);
  }
}

} // namespace gradplan::cli
