#include "arguments/resolve.hpp"

#include "arguments/tf_plan_forms.hpp"
#include "core/require.hpp"
#include "io/output.hpp"

#include <gradplan/error.hpp>
#include <gradplan/problems.hpp>

namespace gradplan::cli {
namespace {

namespace fs = std::filesystem;

void note_unused(const Options& options, std::initializer_list<const char*> flags, const char* where) {
  for (const char* flag : flags) {
    if (options.given.contains(flag)) {
      log_message(std::string("note: ") + flag + " has no effect " + where);
    }
  }
}

void resolve_gpus(Options& options) {
  Execution& execution = options.plan.execution;
  if (options.given.contains("--num-gpus") && execution.gpu_count == 0) {
    require(execution.device != DeviceKind::Gpu && execution.gpus.empty(),
            "--num-gpus 0 contradicts asking for a GPU");
    execution.device = execution.device == DeviceKind::Auto ? DeviceKind::Cpu : execution.device;
  }
}

void resolve_planning(Options& options) {
  PlanOptions& plan = options.plan;
  if (plan.receding && plan.mode == Mode::Offline && !options.given.contains("--mode") &&
      !options.tf_plan_command) {
    plan.mode = Mode::Online;
  }
  if (plan.mode == Mode::Offline && !plan.receding) {
    note_unused(options, {"--planning-horizon", "--epoch-scheduler", "--warm-start"}, "offline");
  } else if (options.schedule) {
    apply_schedule(plan, *options.schedule);
  }
  require(plan.mode == Mode::Offline || options.save.empty(),
          "--save needs an offline plan or network, or a value function; an online planner replans at every "
          "step");
  if (plan.policy == PolicyKind::Value && options.from.empty()) {
    note_unused_by_values(options);
  }
  if (!options.from.empty()) {
    note_unused(options, {"--hidden", "--activation", "--window", "--series-window"},
                "with --from, whose file gives the shape");
  } else if (plan.policy != PolicyKind::Network) {
    note_unused(options, {"--hidden", "--activation", "--window", "--series-window", "--tf32"},
                "without --policy network");
  }
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code failed;
  if (one.empty() || other.empty() || fs::is_other(one, failed)) {
    return false;
  }
  const auto full = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, failed), failed);
  };
  return !full(one).empty() && full(one) == full(other);
}

/// Saving over the policy that training started from is allowed.
void check_overwrites(const Options& options) {
  std::vector<fs::path> taken = options.files;
  taken.insert(taken.end(), {options.config_file, options.series_file});
  for (const fs::path* target : {&options.save, &options.report_file, &options.trace_file}) {
    for (const fs::path& file : taken) {
      require(!is_same_file(*target, file),
              "'" + target->string() + "' would be overwritten, but this command uses it for something else");
    }
    taken.insert(taken.end(), {*target, options.from});
  }
}

} // namespace

void note_unused_by_values(const Options& options) {
  note_unused(options, {"--plans", "--samples", "--batch-size", "--learning-rate", "--optimizer", "--relax"},
              "on a value function");
}

void resolve_options(Options& options) {
  resolve_gpus(options);
  resolve_planning(options);
  if (options.command == Command::Simulate && !options.from.empty()) {
    note_unused(options, {"--device", "--gpus", "--num-gpus", "--precision"},
                "on a saved policy, which the host follows in f64");
  }
  require(options.command != Command::Bundle || !options.output.empty(), "bundle needs --output DIR");
  if (options.command == Command::Bundle) {
    note_unused(options, {"--save", "--report", "--logdir", "--viz", "--trajectory"},
                "on bundle, which plans nothing");
  }
  if (options.command == Command::Act) {
    note_unused(
        options,
        {"--episodes", "--viz", "--trajectory", "--logdir", "--report", "--num-samples", "--num-workers"},
        "on act, whose episodes are the caller's");
    options.display = Display::None;
  } else if (options.display == Display::None && !options.json &&
             (options.verbose || options.whole_episode)) {
    options.display = Display::Generic;
  }
  if (options.command == Command::Many) {
    options.files.assign(options.problem.begin(), options.problem.end());
  } else {
    options.files = find_problem(options.problem);
  }
  check_overwrites(options);
}

} // namespace gradplan::cli
