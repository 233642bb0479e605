#include "program.hpp"

#include "arguments/command_line.hpp"
#include "commands/commands.hpp"
#include "exit_status.hpp"
#include "interrupt.hpp"
#include "io/output.hpp"
#include "many/many_command.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cli {
namespace {

void run_on_problem(const Options& options, const Stopwatch& clock, void (*command)(const Job&)) {
  const Stopwatch parsing;
  const Job job{options, Model::load(options.files, options.load), clock, parsing.seconds()};
  for (const std::string& warning : job.model.warnings()) {
    log_message(warning);
  }
  command(job);
}

ExitStatus run(std::vector<std::string> words, const Cluster& cluster) {
  const Stopwatch clock;
  std::optional<Options> options = parse_command_line(std::move(words));
  if (!options) {
    return ExitStatus::Done;
  }
  options->plan.execution.on_warning = log_message;
  options->plan.execution.ranks = cluster.ranks;
  options->peers = cluster.peers;
  switch (options->command) {
  case Command::Plan: run_on_problem(*options, clock, run_plan); break;
  case Command::Act: run_on_problem(*options, clock, run_act); break;
  case Command::Simulate: run_on_problem(*options, clock, run_simulate); break;
  case Command::Profile: run_on_problem(*options, clock, run_profile); break;
  case Command::Check: run_on_problem(*options, clock, run_check); break;
  case Command::Step: run_on_problem(*options, clock, run_step); break;
  case Command::Many: return run_many(*options, clock);
  case Command::Devices: run_devices(*options); break;
  }
  return ExitStatus::Done;
}

ExitStatus run_guarded(std::vector<std::string> words, const Cluster& cluster) {
  try {
    return run(std::move(words), cluster);
  } catch (const ClosedPipe&) {
    return ExitStatus::ClosedPipe;
  } catch (const Error& error) {
    return report(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    return report(Error::Kind::Resource, "out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    return report(Error::Kind::Resource, error.what());
  } catch (const std::exception& error) {
    return report(Error::Kind::Internal, error.what());
  }
}

} // namespace

ExitStatus report(Error::Kind kind, const std::string& message) {
  if (kind == Error::Kind::Internal) {
    log_message("internal error: " + message + "\nThis is a fault in gradplan, not in your input.");
  } else {
    log_message(kind == Error::Kind::Usage ? message + "\nTry 'gradplan --help'." : message);
  }
  return status_of(kind);
}

int run_program(std::vector<std::string> words, const Cluster& cluster) {
  handle_signals();
  const ExitStatus status = run_guarded(std::move(words), cluster);
  return static_cast<int>(interrupted() ? ExitStatus::Interrupted : status);
}

} // namespace gradplan::cli
