#include "command_line.hpp"

#include "option_values.hpp"
#include "output.hpp"
#include "tf_plan_forms.hpp"
#include "version.hpp"

#include <gradplan/error.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <limits>

namespace gradplan::cli {
namespace {

constexpr const char* examples = R"(Examples:
  gradplan rddl/navigation.rddl --viz navigation
  gradplan rddl/reservoirs.rddl -m online --time 0.1 --json
  gradplan simulate domain.rddl instance.rddl --policy random

With no command, gradplan plans. 'gradplan COMMAND --help' lists a command's options.)";

/// Known by name, so that a script which uses them is told so, and does not run with a different meaning.
constexpr std::array unsupported_commands = {"many", "devices"};
constexpr std::array unsupported_options = {
    "--save",    "--from",   "--logdir", "--report",          "--gpus",        "--num-gpus",
    "--num-gpu", "--config", "-c",       "--epoch-scheduler", "--num-samples", "--num-workers",
};

Error usage_error(const std::string& message) {
  return {Error::Kind::Usage, message};
}

template <typename Names> bool is_one_of(const Names& names, const std::string& word) {
  return std::ranges::find(names, word) != names.end();
}

/// One command's options, which write into `Options` as they are read.
class CommandBuilder {
public:
  CommandBuilder(CLI::App& program, Options& options, Command command, const char* name, const char* help)
      : app_(*program.add_subcommand(name, help)), options_(options), plan_(options.plan) {
    app_.preparse_callback([&options, command](std::size_t) { options.command = command; });
    app_.add_option_function<std::vector<std::string>>(
            "PROBLEM",
            [&options](const std::vector<std::string>& files) {
              options.files.assign(files.begin(), files.end());
            },
            "One RDDL file with all blocks, or a domain and an instance")
        ->type_name("FILE")
        ->required();
    app_.add_option("--instance", options.load.instance, "Which instance, if there are several")
        ->type_name("NAME");
    app_.add_flag("-v,--verbose", options.verbose, "Print more detail");
    app_.add_flag("--json", options.json, "Print JSON on stdout, and nothing else there");
  }

  CommandBuilder& execution() {
    group_ = "Execution";
    Execution& execution = plan_.execution;
    choice("--device", execution.device, devices, "Where kernels run (default: auto)");
    choice("--precision", execution.precision, precisions, "The kernels' arithmetic (default: f32)");
    value("--threads", "N", execution.threads, parse_threads, "CPU threads (default: every usable core)");
    value("--seed", "N", execution.seed, parse_seed, "Seeds all noise (default: 0)");
    return *this;
  }

  CommandBuilder& episodes() {
    group_ = "Episodes";
    value("--horizon", "N", plan_.horizon, parse_count, "Also -hr. Steps executed");
    value("--episodes", "N", options_.evaluation.episodes, parse_count, "Episodes scored in the exact model");
    choice("--viz", options_.display, displays, "Show the first episode step by step, or as a 2-D path");
    app_.add_flag_callback(
            "--trajectory",
            [&options = options_] {
              options.evaluation.trajectory_limit = std::numeric_limits<std::size_t>::max();
            },
            "Report the first episode, however large")
        ->group(group_);
    return *this;
  }

  CommandBuilder& mode() {
    group_ = "Planning";
    choice("-m,--mode", plan_.mode, modes, "Plan once (default), or replan at every step");
    return *this;
  }

  CommandBuilder& planning() { return search().episodes().execution(); }

  CommandBuilder& search() {
    group_ = "Planning";
    value("--planning-horizon", "N", plan_.look_ahead, parse_count, "Also -phr. Steps looked ahead online");
    value("-e,--epochs", "N", plan_.budget.epochs, parse_epochs, "Gradient epochs per plan or decision");
    value("--time", "S", plan_.budget.seconds, parse_positive, "Seconds per plan or decision");
    value("--plans", "P", plan_.plans, parse_count, "Independent plans");
    value("--samples", "S", plan_.samples, parse_count, "Noise samples under each plan");
    value("-b,--batch-size", "B", plan_.batch, parse_count, "Rollouts per epoch: plans times samples");
    value("--learning-rate", "R", plan_.learning_rate, parse_positive, "Also -lr. In the actions' own units");
    value(
        "--optimizer,--opt", "NAME", plan_.optimizer,
        [](std::string_view text) { return parse_choice(optimizers, text); }, join_names(optimizers, ", "));
    value("--objective", "KIND", plan_.objective, parse_objective,
          "mean (default), cvar:A, mean-variance:B or entropic:B");
    choice("--relax", plan_.relax, relaxations, "Smooth discrete operations (default: auto)");
    app_.add_flag("--ignore-invariants", plan_.ignore_invariants, "Plan with no regard to state-invariants")
        ->group(group_);
    choice("--policy", plan_.policy, policy_kinds, "A sequence of actions (default), or a reactive network");
    group_ = "Networks";
    NetworkOptions& network = plan_.network;
    value("--hidden", "N,...", network.hidden, parse_widths, "The hidden layers' widths (default: 128,64)");
    choice("--activation", network.activation, activations, "Of the hidden layers (default: tanh)");
    value("--window", "N", network.window, parse_count, "Recent observations read on a POMDP");
    app_.add_flag("--tf32", network.tf32, "Let cuBLAS round factors to TF32")->group(group_);
    return *this;
  }

  CommandBuilder& profiling() {
    value("--horizon", "N", plan_.horizon, parse_count, "Also -hr. Steps executed");
    group_ = "Profiling";
    ProfileOptions& profile = options_.profile;
    app_.add_flag("--quick", profile.quick, "Time whole epochs only: no kernels, schedules or sweep")
        ->group(group_);
    app_.add_flag_callback(
            "--no-sweep", [&profile] { profile.sweep = false; }, "Time no other batch sizes")
        ->group(group_);
    value("--sample-time", "S", profile.sample_seconds, parse_positive, "Seconds per figure (default: 0.3)");
    option("--trace", "FILE", "Write a Chrome trace", [&file = options_.trace_file](std::string_view text) {
      file = text.empty() ? throw BadValue("a file name") : text;
    });
    app_.add_flag("--emit", profile.listings, "Show the step programs and the generated source")
        ->group(group_);
    return *this;
  }

  CommandBuilder& tf_plan_defaults(Mode mode) {
    app_.final_callback([&plan = plan_, mode] { apply_tf_plan_defaults(plan, mode); });
    app_.footer("Defaults: -hr 40 -e 500 -b 128 --opt GradientDescent -lr 0.001");
    return *this;
  }

  CommandBuilder& baseline() {
    choice("--policy", options_.baseline, baselines, "Take the default actions (default), or random ones");
    return *this;
  }

  CommandBuilder& transition_samples() {
    value("--samples", "N", plan_.samples, parse_count, "Samples of each transition (default: 1)");
    return *this;
  }

private:
  void option(const std::string& names, const std::string& shape, const std::string& help,
              const std::function<void(std::string_view)>& read) {
    const auto checked_read = [names, read](const std::string& text) {
      try {
        read(text);
      } catch (const BadValue& wanted) {
        const std::string name = names.substr(names.rfind("--"));
        throw usage_error(name + ": expected " + wanted.what() + ", found '" + text + "'");
      }
    };
    app_.add_option_function<std::string>(names, checked_read, help)->type_name(shape)->group(group_);
  }

  template <typename Target, typename Parse>
  void value(const char* names, const std::string& shape, Target& target, Parse parse,
             const std::string& help) {
    option(names, shape, help, [&target, parse](std::string_view text) { target = parse(text); });
  }

  template <typename Value, std::size_t Count>
  void choice(const char* names, Value& target, const Choices<Value, Count>& choices, const char* help) {
    const auto parse = [&choices](std::string_view text) { return parse_choice(choices, text); };
    value(names, join_names(choices, "|"), target, parse, help);
  }

  CLI::App& app_;
  Options& options_;
  PlanOptions& plan_;
  std::string group_ = "Options";
};

void add_commands(CLI::App& program, Options& options) {
  const auto add = [&](Command command, const char* name, const char* help) {
    return CommandBuilder(program, options, command, name, help);
  };
  add(Command::Plan, "plan", "Plan, execute the result in the exact model, and report it").mode().planning();
  add(Command::Act, "act", "Be an agent: read states and write actions, as JSON Lines").mode().planning();
  add(Command::Simulate, "simulate", "Score the no-op or the random policy")
      .baseline()
      .episodes()
      .execution();
  add(Command::Profile, "profile", "Time the CPU against the GPU, kernel by kernel")
      .mode()
      .search()
      .profiling()
      .execution();
  add(Command::Check, "check", "Validate and summarise a problem");
  add(Command::Step, "step", "Sample single transitions, as JSON Lines").transition_samples().execution();
  add(Command::Plan, "tensorplan", "Plan offline, with tf-plan's defaults")
      .planning()
      .tf_plan_defaults(Mode::Offline);
  add(Command::Plan, "straightline", "Plan online, with tf-plan's defaults")
      .planning()
      .tf_plan_defaults(Mode::Online);
  add(Command::Plan, "hindsight", "Plan online in hindsight, with tf-plan's defaults")
      .planning()
      .tf_plan_defaults(Mode::Hindsight);
}

/// Whether the words start with the problem or one of its options, as in tf-plan's first form.
bool lacks_command(const CLI::App& program, const std::string& first) {
  const auto is_first = [&first](const CLI::App* command) { return command->get_name() == first; };
  if (!program.get_subcommands(is_first).empty() ||
      is_one_of(std::array{"-h", "--help", "--version"}, first)) {
    return false;
  }
  if (is_one_of(unsupported_commands, first)) {
    throw usage_error("the command '" + first + "' is not supported by " + version());
  }
  std::error_code ignored;
  if (!first.starts_with('-') && first.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(first, ignored)) {
    throw usage_error("'" + first + "' is neither a command nor a file");
  }
  return true;
}

void refuse_unsupported_options(const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const std::string name = word->substr(0, word->find('='));
    if (is_one_of(unsupported_options, name)) {
      throw usage_error("the option " + name + " is not supported by " + version());
    }
  }
}

/// Settles what depends on several options.
void complete(Options& options, bool bare) {
  const bool whole_episode = options.evaluation.trajectory_limit > EvaluationOptions().trajectory_limit;
  if (options.command == Command::Act) {
    if (options.display != Display::None || whole_episode || options.evaluation.episodes > 0) {
      log_message(
          "--episodes, --viz and --trajectory have no effect on act, whose episodes are the caller's");
    }
    options.display = Display::None;
  } else if (options.display == Display::None && !options.json && (options.verbose || whole_episode)) {
    options.display = Display::Generic;
  }
  options.tf_plan_totals = bare || options.verbose;
}

} // namespace

std::optional<Options> parse_command_line(std::vector<std::string> words) {
  Options options;
  CLI::App program("Plans RDDL problems by gradient descent, on fused CPU and GPU kernels.", "gradplan");
  program.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  program.get_formatter()->column_width(36);
  program.require_subcommand(1);
  add_commands(program, options);
  program.footer(examples);
  program.set_version_flag("--version", version());

  if (words.empty()) {
    throw usage_error("expected a command or an RDDL file");
  }
  words = with_long_names(std::move(words));
  const bool bare = lacks_command(program, words.front());
  if (bare) {
    words.insert(words.begin(), "plan");
  }
  refuse_unsupported_options(words);
  std::ranges::reverse(words); // CLI11 takes them last first.
  try {
    program.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    program.exit(request, text);
    print(text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw usage_error(error.what());
  }
  complete(options, bare);
  return options;
}

} // namespace gradplan::cli
