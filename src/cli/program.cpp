#include "program.hpp"

#include "command_line.hpp"
#include "commands.hpp"
#include "exit_status.hpp"
#include "interrupt.hpp"
#include "output.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cli {
namespace {

void dispatch(const Job& job) {
  switch (job.options.command) {
  case Command::Plan: return run_plan(job);
  case Command::Act: return run_act(job);
  case Command::Simulate: return run_simulate(job);
  case Command::Profile: return run_profile(job);
  case Command::Check: return run_check(job);
  case Command::Step: return run_step(job);
  }
}

void run(std::vector<std::string> words) {
  const Stopwatch clock;
  std::optional<Options> options = parse_command_line(std::move(words));
  if (!options) {
    return;
  }
  options->plan.execution.on_warning = log_message;
  const Stopwatch parsing;
  const Job job{*options, Model::load(options->files, options->load), clock, parsing.seconds()};
  for (const std::string& warning : job.model.warnings()) {
    log_message(warning);
  }
  dispatch(job);
}

ExitStatus report(Error::Kind kind, const std::string& message) {
  switch (kind) {
  case Error::Kind::Usage: log_message(message + "\nTry 'gradplan --help'."); return ExitStatus::Usage;
  case Error::Kind::Input: log_message(message); return ExitStatus::Input;
  case Error::Kind::Infeasible: log_message(message); return ExitStatus::Infeasible;
  case Error::Kind::Resource: log_message(message); return ExitStatus::Resource;
  case Error::Kind::Internal: break;
  }
  log_message("internal error: " + message + "\nThis is a fault in gradplan, not in your input.");
  return ExitStatus::Internal;
}

ExitStatus run_guarded(std::vector<std::string> words) {
  try {
    run(std::move(words));
    return interrupted() ? ExitStatus::Interrupted : ExitStatus::Done;
  } catch (const Error& error) {
    const ExitStatus status = report(error.kind(), error.what());
    return interrupted() ? ExitStatus::Interrupted : status;
  } catch (const std::bad_alloc&) {
    return report(Error::Kind::Resource, "out of memory");
  } catch (const std::exception& error) {
    return report(Error::Kind::Internal, error.what());
  }
}

} // namespace

int run_program(std::vector<std::string> words) {
  handle_interrupts();
  return static_cast<int>(run_guarded(std::move(words)));
}

} // namespace gradplan::cli
