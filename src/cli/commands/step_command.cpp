#include "commands/commands.hpp"
#include "io/output.hpp"
#include "io/request_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gradplan::cli {
namespace {

std::string moments_json(const Moments& moments) {
  return R"({"mean": )" + json_real(moments.mean) + R"(, "sd": )" + json_real(moments.sd) + '}';
}

std::string moments_json(const FluentTable& fluents, const std::vector<Moments>& moments) {
  return fluents.json_object([&](std::size_t index) { return moments_json(moments[index]); });
}

} // namespace

void run_step(const Job& job) {
  Simulator simulator(job.model, job.options.plan.execution);
  RequestReader requests(job.model, RequestReader::Form::Transition);
  const int samples = std::max(job.options.plan.samples, 1);
  while (const Request* request = requests.next()) {
    const TransitionSample sample = simulator.step(request->state, request->action, samples);
    print(fmt::format(R"({{"next": {}, "observation": {}, "reward": {}, "terminal": {}, "legal": {}}}{})",
                      moments_json(requests.states(), sample.next),
                      moments_json(requests.observations(), sample.observation), moments_json(sample.reward),
                      json_real(sample.terminal), sample.legal, '\n'));
  }
}

} // namespace gradplan::cli
