#include "commands.hpp"
#include "interrupt.hpp"
#include "progress.hpp"
#include "request_reader.hpp"

namespace gradplan::cli {

void run_act(const Job& job) {
  Planner planner(job.model, with_progress(job.options));
  RequestReader requests(job.model, RequestReader::Form::Decision);
  JsonWriter json;
  while (const Request* request = interrupted() ? nullptr : requests.next()) {
    const GracefulInterrupt answer_first(planner);
    const std::span<const double> action = planner.act(*request->step, request->state);
    requests.actions().write(json.begin_object().key("action"), action);
    json.end_object().finish();
  }
}

} // namespace gradplan::cli
