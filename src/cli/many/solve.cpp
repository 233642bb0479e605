#include "many/solve.hpp"

#include "arguments/option_values.hpp"
#include "commands/outputs.hpp"
#include "core/clock.hpp"
#include "interrupt.hpp"
#include "io/json.hpp"
#include "io/output_file.hpp"
#include "io/policy_saver.hpp"
#include "logs/trajectory_csv.hpp"
#include "peers.hpp"
#include "problems/changes.hpp"
#include "text/evaluation_report.hpp"
#include "text/plan_report.hpp"
#include "text/progress.hpp"

#include <gradplan/many.hpp>

#include <limits>
#include <mutex>

namespace gradplan::cli {
namespace {

Model parse(const Options& options, const Input& input, Source source) {
  std::vector<Source> sources;
  if (input.domain) {
    sources.push_back(*input.domain);
  }
  sources.push_back(std::move(source));
  return Model::parse(sources, options.load);
}

/// Loading a policy needs a model, so this tries the inputs until one fits.
std::shared_ptr<const Policy> find_start(const Options& options, const std::vector<Input>& inputs) {
  std::exception_ptr first_failure;
  for (const Input& input : inputs) {
    try {
      return std::make_shared<Policy>(
          Policy::load(parse(options, input, Source::read(input.file)), options.from));
    } catch (const Error&) {
      first_failure = first_failure ? first_failure : std::current_exception();
    }
  }
  std::rethrow_exception(first_failure);
}

ManyOptions many_options(const Options& options, ScoringMonitor& monitor) {
  ManyOptions many{options.plan, {.episodes = options.episodes, .monitor = &monitor}};
  // Writing a trajectory as JSON takes a tenth of the time that a small instance does.
  many.concurrent_results = true;
  many.evaluation.details = !options.logdir.empty();
  if (options.whole_episode || many.evaluation.details) {
    many.evaluation.trajectory_limit = std::numeric_limits<std::size_t>::max();
  }
  return many;
}

std::string device_of(const PlanStatistics& statistics) {
  std::string text(name_of(devices, statistics.device));
  for (const DeviceShare& share : statistics.shares) {
    text += share.gpu ? " " + std::to_string(*share.gpu) : "";
  }
  return text;
}

void add_result(Record& record, const Options& options, const Model& model, const InstanceResult& result,
                double parse_seconds) {
  const Evaluation& evaluation = result.evaluation;
  const PlanStatistics& statistics = result.statistics;
  record.status = result.cancelled ? ExitStatus::Interrupted : ExitStatus::Done;
  record.totals = {evaluation.mean, evaluation.standard_error,
                   evaluation.precondition_violations + evaluation.invariant_violations, statistics.epochs,
                   statistics.rollout_steps};
  record.device = device_of(statistics);
  if (options.json || !options.results.empty()) {
    const double seconds = parse_seconds + statistics.compile_seconds + statistics.optimize_seconds +
                           statistics.evaluate_seconds;
    Json planning = planning_json(options, statistics, {parse_seconds, seconds}, result.cancelled);
    // Here `status` is the exit status of an entry that failed.
    const Json status = planning["status"];
    planning.erase("status");
    planning["plan_status"] = status;
    write_result(std::move(planning), options, model, evaluation, {{"warnings", record.warnings}},
                 &record.document);
  }
  record.warnings.insert(record.warnings.end(), evaluation.broken.begin(), evaluation.broken.end());
}

std::filesystem::path policy_file(const Options& options, const Input& input) {
  return options.save.empty() ? options.save : options.save / (input.name + ".policy");
}

void write_logs(const Options& options, const Input& input, const Model& model,
                const InstanceResult& result) {
  if (!options.logdir.empty()) {
    make_folder(options.logdir / input.name);
    write_trajectories(options.logdir / input.name, model, result.evaluation);
  }
}

} // namespace

bool has_files(const Options& options, const Input& input) {
  const auto is_there = [](const std::filesystem::path& file) {
    std::error_code absent;
    return is_regular_file(file, absent) && !std::filesystem::is_empty(file, absent);
  };
  return (options.save.empty() || is_there(policy_file(options, input))) &&
         (options.logdir.empty() || is_there(options.logdir / input.name / "data.csv"));
}

void solve_inputs(const Options& given, const std::vector<Input>& inputs,
                  const std::vector<std::size_t>& wanted, const std::function<void(const Record&)>& deliver) {
  Options options = given;
  if (!options.from.empty()) {
    start_from(options, find_start(options, inputs));
  }
  ScoringMonitor monitor(options);
  ManyPlanner planner(many_options(options, monitor));
  for (const std::filesystem::path& folder : {options.save, options.logdir}) {
    if (!folder.empty()) {
      make_folder(folder);
    }
  }
  const ResultKeys keys(options);
  const Changes changes(options);
  std::vector<Record> records(wanted.size());
  std::vector<double> parse_seconds(wanted.size());
  std::vector<std::unique_ptr<PolicySaver>> savers(wanted.size());

  const auto load = [&](std::size_t at) {
    const double start = kWallClock.now();
    const Input& input = inputs[wanted[at]];
    Source source = Source::read(input.file);
    records[at].key = options.results.empty() ? "" : keys.of(input, source.text);
    std::vector<std::string>& warnings = records[at].warnings;
    const auto warn = [&warnings](const std::string& message) { warnings.push_back(message); };
    const Model parsed = parse(options, input, std::move(source));
    warnings.assign(parsed.warnings().begin(), parsed.warnings().end());
    Instance instance = changes.apply(parsed, Error::Kind::Input, warn);
    if (options.plan.start) {
      Policy::load(instance.model, options.from); // Says why, if it does not fit.
    }
    parse_seconds[at] = kWallClock.now() - start;
    instance.on_warning = warn;
    savers[at] = std::make_unique<PolicySaver>(policy_file(options, input));
    instance.on_checkpoint = savers[at]->listener();
    return instance;
  };
  std::mutex delivering;
  const auto report = [&](InstanceResult result) {
    const std::size_t index = wanted[result.index];
    Record record = std::move(records[result.index]);
    std::string key = std::move(record.key);
    // Files come first, so that a result which a later run finds has them.
    if (const std::unique_ptr<PolicySaver> saver = std::move(savers[result.index])) {
      saver->finish();
    }
    if (result.error) {
      record = failed_record(index, status_of(result.error->kind()), result.error->what());
    } else if (result.model) {
      for (DeviceShare& share : result.statistics.shares) {
        share.rank = options.peers != nullptr ? options.peers->rank() : 0;
      }
      write_logs(options, inputs[index], *result.model, result);
      add_result(record, options, *result.model, result, parse_seconds[result.index]);
    }
    record.index = index;
    record.key = std::move(key);
    const std::lock_guard lock(delivering);
    deliver(record);
  };
  const GracefulInterrupt graceful([&] { planner.cancel(); });
  defer_interrupts();
  planner.solve(wanted.size(), load, report);
}

} // namespace gradplan::cli
