#include "commands/act_service.hpp"
#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "io/policy_saver.hpp"
#include "program_planner.hpp"
#include "text/progress.hpp"

#include <set>

namespace gradplan::cli {
namespace {

void follow_saved_policy(const Job& job) {
  const Options& options = job.options;
  Policy policy = *options.plan.start;
  if (!options.save.empty()) {
    policy.save(options.save);
  }
  std::set<std::string> said;
  const auto warn_once = [&](const std::string& warning) {
    // Messages that differ only in their step count as one.
    if (said.insert(warning.substr(0, warning.find(" at step "))).second) {
      log_message(warning);
    }
  };
  std::ranges::for_each(policy.warnings(), warn_once);
  ActService(job.model, policy, [&](int step, std::span<const double> input, bool has_changes) {
    const std::span<const double> action = policy.act(step, input);
    if (step == 0 && !policy.is_made_for(input)) {
      warn_once(other_start_warning);
    }
    if (has_changes) {
      std::ranges::for_each(policy.warnings(), warn_once);
    }
    if (has_changes && policy.kind() == PolicyKind::Plan) {
      warn_once("warning: the saved plan is not made again for new values; plan online to follow them");
    }
    return action;
  }).serve(options.keep_going);
}

} // namespace

void run_act(const Job& job) {
  const Options& options = job.options;
  PlanOptions plan = options.plan;
  if (plan.start && plan.mode == Mode::Offline && !plan.budget.epochs && !plan.budget.seconds) {
    follow_saved_policy(job);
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
  ActService(job.model, *planner, [&](int step, std::span<const double> input, bool /*has_changes*/) {
    const GracefulInterrupt graceful([&] { planner->cancel(); });
    const std::span<const double> action = planner->act(step, input);
    saver.finish();
    unsaved = false;
    return action;
  }).serve(options.keep_going);
  if (unsaved) {
    log_message("note: no state came, so nothing was planned or saved");
  }
}

} // namespace gradplan::cli
