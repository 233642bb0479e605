#include "commands/commands.hpp"
#include "interrupt.hpp"
#include "io/output.hpp"
#include "io/policy_saver.hpp"
#include "io/request_reader.hpp"
#include "program_planner.hpp"
#include "text/progress.hpp"

#include <utility>

namespace gradplan::cli {
namespace {

/// Answers each line with what `decide` makes of its step, and of its state or its observation.
template <typename Decide> void serve(const Model& model, Vector input, const Decide& decide) {
  RequestReader requests(model, RequestReader::Form::Decision);
  while (const Request* request = interrupted() ? nullptr : requests.next()) {
    const int step = request->step.value_or(0);
    const bool observes = input == Vector::Observation;
    if (observes && step > 0 && !request->observed) {
      throw requests.error("\"observation\" is missing; on a POMDP it is read at every step after 0");
    }
    const std::span<const double> action =
        requests.at_step([&] { return decide(step, observes ? request->observation : request->state); });
    print(R"({"action": )" + requests.actions().json(action) + "}\n");
  }
}

} // namespace

void run_act(const Job& job) {
  const Options& options = job.options;
  PlanOptions plan = options.plan;
  if (plan.start && plan.mode == Mode::Offline && !plan.budget.epochs && !plan.budget.seconds) {
    Policy policy = *plan.start;
    if (!options.save.empty()) {
      policy.save(options.save);
    }
    serve(job.model, policy.input(),
          [&](int step, std::span<const double> input) { return policy.act(step, input); });
    return;
  }
  ProgressMonitor monitor(options, 1);
  plan.on_progress = monitor.listener();
  PolicySaver saver(options.save);
  bool unsaved = !options.save.empty();
  if (unsaved) {
    // A line with an earlier step than the first plans again, and a pipe cannot be written twice.
    plan.on_checkpoint = [&](Policy policy) {
      if (unsaved) {
        saver.update(std::move(policy));
      }
    };
  }
  const ProgramPlanner planner(new Planner(job.model, plan));
  serve(job.model, planner->input(), [&](int step, std::span<const double> input) {
    const GracefulInterrupt graceful([&] { planner->cancel(); });
    const std::span<const double> action = planner->act(step, input);
    saver.finish();
    unsaved = false;
    return action;
  });
  if (unsaved) {
    log_message("note: no state came, so nothing was planned or saved");
  }
}

} // namespace gradplan::cli
