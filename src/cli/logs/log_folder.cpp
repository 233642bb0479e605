#include "logs/log_folder.hpp"

#include "arguments/config_file.hpp"
#include "arguments/option_values.hpp"
#include "arguments/tf_plan_forms.hpp"
#include "catalogue/folders.hpp"
#include "core/files.hpp"
#include "io/json.hpp"
#include "io/output_file.hpp"
#include "logs/trajectory_csv.hpp"

#include <gradplan/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace gradplan::cli {
namespace {

namespace fs = std::filesystem;

/// The options as they would be typed, with the defaults of tf-plan's commands. Those that only say where
/// things go are left out, so that the settings can be used again.
std::map<std::string, std::string> settings_of(const Options& options) {
  std::map<std::string, std::string> settings = options.given;
  for (const char* flag : {"--config", "--logdir", "--save", "--report", "--json"}) {
    settings.erase(flag);
  }
  if (options.tf_plan_command) {
    const PlanOptions& plan = options.plan;
    if (plan.plans > 0 && plan.samples > 0) {
      settings.emplace("--batch-size", std::to_string(std::int64_t{plan.plans} * plan.samples));
    }
    if (!plan.budget.seconds) {
      settings.emplace("--epochs", std::to_string(tf_plan_epochs));
    }
    settings.emplace("--num-samples", "1");
    settings["--horizon"] = std::to_string(plan.horizon);
    settings["--learning-rate"] = fmt::format("{:#}", plan.learning_rate.value_or(0));
    settings["--optimizer"] = name_of(optimizers, plan.optimizer.value_or(Optimizer::GradientDescent));
  }
  return settings;
}

/// Named as Python would print the values.
fs::path settings_folder(const Options& options) {
  const std::map<std::string, std::string> settings = settings_of(options);
  const auto value = [&](const char* flag) { return settings.contains(flag) ? settings.at(flag) : "None"; };
  const std::optional<EpochSchedule>& schedule = options.schedule;
  return fmt::format(
      "batch={}/epoch_scheduler={}/epochs={}/hr={}/lr={}/opt={}/planning_horizon={}", value("--batch-size"),
      schedule ? fmt::format("({}, {}, {})", schedule->start, schedule->last, schedule->delta) : "None",
      value("--epochs"), value("--horizon"), value("--learning-rate"), value("--optimizer"),
      value("--planning-horizon"));
}

fs::path runs_folder(const Options& options) {
  if (!options.tf_plan_command) {
    return options.logdir;
  }
  const std::string temporary = environment_variable("TMPDIR");
  return (options.logdir.empty() ? fs::path(temporary.empty() ? "/tmp" : temporary) / "tfplan"
                                 : options.logdir) /
         settings_folder(options);
}

/// `mkdir` reserves the number atomically, so processes can share a log folder.
fs::path create_run_folder(const fs::path& folder) {
  make_folder(folder);
  std::int64_t next = 0;
  for (const fs::path& entry : catalogue::entries_of(folder)) {
    const std::string name = entry.filename().string();
    if (name.starts_with("run")) {
      next = std::max(next, std::int64_t{parse_number<int>(name.substr(3)).value_or(-1)} + 1);
    }
  }
  for (;; ++next) {
    fs::path run = folder / ("run" + std::to_string(next));
    if (mkdir(run.c_str(), 0777) == 0) {
      return run;
    }
    if (errno != EEXIST) {
      cannot_write(run, errno);
    }
  }
}

Json setting_json(const std::string& text) {
  if (const std::optional<std::int64_t> whole = parse_number<std::int64_t>(text)) {
    return *whole;
  }
  if (const std::optional<double> real = parse_number<double>(text);
      real && text.find_first_of(".e") != std::string::npos) {
    return *real;
  }
  return text.empty() ? Json(true) : Json(text);
}

std::string config_text(const Options& options) {
  Json config = {{"planner", options.command_name.empty() ? "plan" : options.command_name},
                 {"rddl", fmt::format("{}", fmt::join(options.problem, " "))}};
  if (const std::optional<EpochSchedule>& schedule = options.schedule) {
    config["epoch_scheduler"] = {schedule->start, schedule->last, schedule->delta};
  } else if (options.tf_plan_command) {
    config["epoch_scheduler"] = nullptr;
  }
  if (options.tf_plan_command && options.plan.look_ahead == 0) {
    config["planning_horizon"] = nullptr;
  }
  for (const auto& [flag, value] : settings_of(options)) {
    config.emplace(config_key(flag), setting_json(value)); // This keeps the keys above.
  }
  return json_text(config) + '\n';
}

/// Logs that nobody asked for must not fail a run.
template <typename Work> void attempt(const Options& options, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (!options.logdir.empty()) {
      throw;
    }
    log_message(std::string("warning: going on without logs: ") + error.what());
  }
}

} // namespace

RunFolder::RunFolder(const Options& options) : options_(options) {
  if (writes_logs(options)) {
    attempt(options, [&] { path_ = create_run_folder(runs_folder(options)); });
  }
}

RunFolder::~RunFolder() {
  rmdir(path_.c_str());
}

void RunFolder::write(const Model& model, const Evaluation& evaluation) const {
  if (!path_.empty()) {
    attempt(options_, [&] {
      write_trajectories(path_, model, evaluation, options_.episodes > 1);
      write_atomically((options_.tf_plan_command ? path_.parent_path() : path_) / "config.json",
                       config_text(options_));
    });
  }
}

} // namespace gradplan::cli
