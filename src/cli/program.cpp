#include "program.hpp"

#include "arguments/command_line.hpp"
#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "core/background_work.hpp"
#include "core/gpu_exit.hpp"
#include "interrupt.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"
#include "problems/changes.hpp"
#include "report/time_charts.hpp"

#include <gradplan/error.hpp>

#include <cstdlib>

namespace gradplan::cli {
namespace {

/// Whatever can fail early does, before any time is spent on the command.
void run_on_problem(const Options& options, double start, void (*command)(const Job&)) {
  const double parsing = kWallClock.now();
  Job job{options, Model::load(options.files, options.load), start, kWallClock.now() - parsing};
  for (const std::string& warning : job.model.warnings()) {
    log_message(warning);
  }
  job.model = Changes(options).apply(job.model, Error::Kind::Usage, log_message);
  if (options.display == Display::Navigation) {
    path_coordinates(job.model); // Throws if there are none.
  }
  for (const std::filesystem::path& file : {options.save, options.report_file, options.trace_file}) {
    check_writable(file);
  }
  if (!options.from.empty()) {
    start_from(job.options, std::make_shared<Policy>(Policy::load(job.model, options.from)));
  }
  command(job);
}

ExitStatus run(std::vector<std::string> words, const Cluster& cluster) {
  const double start = kWallClock.now();
  std::optional<Options> options = parse_command_line(std::move(words));
  if (!options) {
    return ExitStatus::Done;
  }
  options->plan.execution.on_warning = log_message;
  options->plan.execution.ranks = cluster.ranks;
  options->peers = cluster.peers;
  switch (options->command) {
  case Command::Plan: run_on_problem(*options, start, run_plan); break;
  case Command::Act: run_on_problem(*options, start, run_act); break;
  case Command::Simulate: run_on_problem(*options, start, run_simulate); break;
  case Command::Profile: run_on_problem(*options, start, run_profile); break;
  case Command::Check: run_on_problem(*options, start, run_check); break;
  case Command::Step: run_on_problem(*options, start, run_step); break;
  case Command::Bundle: run_on_problem(*options, start, run_bundle); break;
  case Command::Many: return run_many(*options, start);
  case Command::Devices: run_devices(*options); break;
  }
  return ExitStatus::Done;
}

ExitStatus report(Error::Kind kind, const std::string& message) {
  if (kind == Error::Kind::Internal) {
    log_message("internal error: " + message + "\nThis is a fault in gradplan, not in your input.");
  } else {
    log_message(kind == Error::Kind::Usage ? message + "\nTry 'gradplan --help'." : message);
  }
  return status_of(kind);
}

} // namespace

ExitStatus report_failure(const std::exception_ptr& failure, const std::string& prefix) {
  try {
    std::rethrow_exception(failure);
  } catch (const ClosedPipe&) {
    return ExitStatus::ClosedPipe;
  } catch (const Error& error) {
    return report(error.kind(), prefix + error.what());
  } catch (const std::bad_alloc&) {
    return report(Error::Kind::Resource, prefix + "out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    return report(Error::Kind::Resource, prefix + error.what());
  } catch (const std::exception& error) {
    return report(Error::Kind::Internal, prefix + error.what());
  }
}

int run_program(std::vector<std::string> words, const Cluster& cluster) {
  handle_signals();
  ExitStatus status{};
  try {
    status = run(std::move(words), cluster);
  } catch (const std::exception&) {
    status = report_failure(std::current_exception());
  }
  return static_cast<int>(interrupted() ? ExitStatus::Interrupted : status);
}

int end_program(int status) {
  close_gpus_after_exit();
  if (BackgroundWork::is_running()) {
    std::_Exit(status); // No output is buffered.
  }
  return status;
}

} // namespace gradplan::cli
