#include "arguments/flags.hpp"

#include "arguments/option_values.hpp"

namespace gradplan::cli {
namespace {

class FormBuilder {
public:
  FormBuilder(Options& options, Command command, const char* name, const char* help)
      : form_{command, name, help, {}, {}, {}}, options_(options), plan_(options.plan) {
    if (command != Command::Devices) {
      value("--instance", "NAME", options.load.instance, parse_name, "Which instance, if there are several");
      toggle("-v,--verbose", options.verbose, "Print more detail");
    }
    toggle("--json", options.json, "Print JSON on stdout, and nothing else there");
  }

  CommandForm with_examples(const std::string& lines) {
    form_.footer += "Examples:\n" + lines;
    return form_;
  }

  FormBuilder& execution() {
    group_ = "Execution";
    Execution& execution = plan_.execution;
    choice("--device", execution.device, devices, "Where kernels run (default: auto)");
    value("--gpus", "I,...", execution.gpus, parse_gpus, "Which GPUs share the work");
    value("--num-gpus,--num-gpu", "N", execution.gpu_count, parse_whole, "How many GPUs share the work");
    choice("--precision", execution.precision, precisions, "The kernels' arithmetic (default: auto)");
    value("--threads", "N", execution.threads, parse_threads, "CPU threads (default: every usable core)");
    value("--seed", "N", execution.seed, parse_seed, "Seeds all noise (default: 0)");
    return *this;
  }

  FormBuilder& horizon() {
    group_ = "Episodes";
    value("--horizon", "N", plan_.horizon, parse_count, "Also -hr. Steps executed");
    return *this;
  }

  FormBuilder& episodes() {
    horizon();
    value("--episodes", "N", options_.episodes, parse_count, "Episodes scored in the exact model");
    toggle("--trajectory", options_.whole_episode, "Report the first episode, however large");
    return *this;
  }

  FormBuilder& mode() {
    group_ = "Planning";
    choice("-m,--mode", plan_.mode, modes, "Plan once (default), or replan at every step");
    return *this;
  }

  FormBuilder& changes() {
    group_ = "The problem";
    value("--series", "FILE", options_.series_file, parse_name,
          "Real non-fluents that change with the step, as CSV");
    add("--set", "NAME=VALUE", "Change a non-fluent or the initial state; may be repeated",
        [&settings = options_.settings](std::string_view text) {
          for (std::string& setting : parse_settings(text)) {
            settings.push_back(std::move(setting));
          }
        });
    form_.flags.back().repeats = true;
    return *this;
  }

  FormBuilder& service() {
    toggle("--keep-going", options_.keep_going, "Answer a wrong line with an error, and go on");
    return *this;
  }

  FormBuilder& bundling() {
    group_ = "Bundles";
    value("-o,--output", "DIR", options_.output, parse_name, "The folder to write");
    value("--target", "NAME,...", options_.target, parse_target,
          "A processor, such as x86-64-v3 or aarch64, and a GPU, such as sm_90 (default: this machine's)");
    return *this;
  }

  FormBuilder& search() {
    changes();
    group_ = "Planning";
    toggle("--receding", plan_.receding, "Online, look -phr steps ahead for ever");
    value("--planning-horizon", "N", plan_.look_ahead, parse_count, "Also -phr. Steps looked ahead online");
    value("-e,--epochs", "N", plan_.budget.epochs, parse_whole, "Gradient epochs per plan or decision");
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
    toggle("--ignore-invariants", plan_.ignore_invariants, "Plan with no regard to state-invariants");
    value("--confidence", "P", plan_.confidence, parse_probability,
          "How surely each invariant holds under noise (default: 0.95)");
    choice("--policy", plan_.policy, policy_kinds,
           "A sequence of actions (default), a network or a value function");
    value("--from", "FILE", options_.from, parse_name, "Start from a saved policy");

    group_ = "Networks";
    NetworkOptions& network = plan_.network;
    value("--hidden", "N,...", network.hidden, parse_widths, "The hidden layers' widths (default: 128,64)");
    choice("--activation", network.activation, activations, "Of the hidden layers (default: tanh)");
    value("--window", "N", network.window, parse_count, "Recent observations read on a POMDP");
    value("--series-window", "N", network.series_window, parse_count,
          "Steps of each series that are read (default: 24)");
    toggle("--tf32", network.tf32, "Let cuBLAS round factors to TF32");
    return *this;
  }

  FormBuilder& results() {
    group_ = "Results";
    choice("--viz", options_.display, displays, "Show the first episode step by step, or as a 2-D path");
    value("--logdir", "DIR", options_.logdir, parse_name, "Write trajectories as CSV, in numbered runs");
    return report();
  }

  FormBuilder& planning() {
    search();
    group_ = "Planning";
    value("--epoch-scheduler", "START FINAL DELTA", options_.schedule, parse_schedule,
          "Also -sch. Online, step t gets START + t * DELTA epochs");
    form_.flags.back().values = 3;
    value("--num-samples", "N", options_.runs, parse_count, "Also -ns. Independent runs, with seeds in turn");
    value("--num-workers", "N", options_.workers, parse_count, "Also -nw. Runs at a time on the CPU");
    value("-c,--config", "FILE", options_.config_file, parse_name, "Options as JSON; they override these");
    episodes().results();
    value("--save", "FILE", options_.save, parse_name, "Keep the policy");
    execution();
    value("--bundle", "DIR", plan_.bundle, parse_name, "Take all kernels from this bundle");
    return *this;
  }

  FormBuilder& many() {
    value("--domain", "FILE", options_.domain, parse_name, "The domain of files that hold only an instance");
    group_ = "Results";
    value("--results", "FILE", options_.results, parse_name,
          "Add each result to this JSON Lines file, and skip those that it has");
    value("--save", "DIR", options_.save, parse_name, "Keep each file's policy in this folder");
    value("--logdir", "DIR", options_.logdir, parse_name, "Write each file's trajectory as CSV");
    return *this;
  }

  FormBuilder& profiling() {
    group_ = "Profiling";
    ProfileOptions& profile = options_.profile;
    toggle("--quick", profile.quick, "Time whole epochs only: no kernels, schedules or sweep");
    toggle("--no-sweep", profile.sweep, "Time no other batch sizes", false);
    value("--sample-time", "S", profile.sample_seconds, parse_positive, "Seconds per figure (default: 0.3)");
    value("--trace", "FILE", options_.trace_file, parse_name, "Write a Chrome trace");
    toggle("--emit", profile.listings, "Show the step programs and the generated source");
    return report();
  }

  FormBuilder& tf_plan(Mode mode) {
    form_.tf_plan_mode = mode;
    form_.footer =
        "Defaults: -hr 40 -e 500 -b 128 --opt GradientDescent -lr 0.001 --logdir $TMPDIR/tfplan\n\n";
    group_ = "Planning";
    toggle("--warm-start", plan_.warm_start, "Start each decision from the last one's plan");
    return planning();
  }

  FormBuilder& baseline() {
    add("--policy", "noop|random|FILE", "The default actions (default), random ones, or a saved policy",
        [&options = options_](std::string_view text) {
          const std::optional<Baseline> named = find_choice(baselines, text);
          options.baseline = named.value_or(Baseline::Noop);
          options.from = named ? "" : parse_name(text);
        });
    return *this;
  }

  FormBuilder& transition_samples() {
    value("--samples", "N", plan_.samples, parse_count, "Samples of each transition (default: 1)");
    return *this;
  }

private:
  FormBuilder& report() {
    value("--report", "FILE", options_.report_file, parse_name, "Write a page of plots, as HTML");
    return *this;
  }

  void add(const char* names, const std::string& shape, const std::string& help,
           std::function<void(std::string_view)> read) {
    form_.flags.push_back({names, shape, help, group_, shape.empty() ? 0 : 1, std::move(read)});
  }

  void toggle(const char* names, bool& target, const char* help, bool setting = true) {
    add(names, "", help, [&target, setting](std::string_view text) { target = text.empty() == setting; });
  }

  template <typename Target, typename Parse>
  void value(const char* names, const std::string& shape, Target& target, Parse parse,
             const std::string& help) {
    add(names, shape, help, [&target, parse](std::string_view text) { target = parse(text); });
  }

  template <typename Value, std::size_t Count>
  void choice(const char* names, Value& target, const Choices<Value, Count>& choices, const char* help) {
    const auto parse = [&choices](std::string_view text) { return parse_choice(choices, text); };
    value(names, join_names(choices, "|"), target, parse, help);
  }

  CommandForm form_;
  Options& options_;
  PlanOptions& plan_;
  std::string group_ = "Options";
};

} // namespace

std::string Flag::long_name() const {
  const std::size_t begin = names.find("--");
  return names.substr(begin, names.find(',', begin) - begin);
}

std::vector<CommandForm> command_forms(Options& options) {
  const auto form = [&](Command command, const char* name, const char* help) {
    return FormBuilder(options, command, name, help);
  };
  // clang-format off
  return {
      form(Command::Plan, "plan", "Plan, execute the result in the exact model, and report it")
          .mode().planning().with_examples(
              "  gradplan plan navigation --viz navigation --report run.html\n"
              "  gradplan plan reservoirs -m online --time 0.05 --episodes 5\n"
              "  gradplan plan reservoirs --policy network --time 5 --save reservoirs.policy"),
      form(Command::Act, "act", "Be an agent: read states and write actions, as JSON Lines")
          .service().mode().planning().with_examples(
              "  echo '{\"step\": 0, \"state\": {}}' | gradplan act navigation -m online --time 0.1"),
      form(Command::Simulate, "simulate", "Score the no-op, the random or a saved policy")
          .baseline().changes().episodes().results().execution().with_examples(
              "  gradplan simulate reservoirs --policy random --episodes 1000"),
      form(Command::Many, "many", "Plan many instances at once")
          .many().mode().search().episodes().execution().with_examples(
              "  gradplan many instances/*.rddl --domain domain.rddl --results results.jsonl"),
      form(Command::Profile, "profile", "Time the CPU against the GPU, kernel by kernel")
          .mode().search().horizon().profiling().execution().with_examples(
              "  gradplan profile reservoirs -b 4096 --report profile.html"),
      form(Command::Check, "check", "Validate and summarise a problem").changes().with_examples(
              "  gradplan check heating"),
      form(Command::Step, "step", "Sample single transitions, as JSON Lines")
          .transition_samples().execution().with_examples(
              "  echo '{\"action\": {\"discharge(tarn)\": 5}}' | gradplan step reservoirs --samples 1000"),
      form(Command::Bundle, "bundle", "Compile a planner's kernels ahead of time")
          .service().bundling().mode().planning().with_examples(
              "  gradplan bundle reservoirs -m online --time 0.05 --target aarch64 --output kernels"),
      form(Command::Devices, "devices", "Say which compiler, processors and libraries were found").with_examples(
              "  gradplan devices --json"),
      form(Command::Plan, "tensorplan", "Plan offline, with tf-plan's defaults")
          .tf_plan(Mode::Offline).with_examples(
              "  gradplan tensorplan navigation --opt RMSProp -lr 0.05 -ns 4 --logdir runs"),
      form(Command::Plan, "straightline", "Plan online, with tf-plan's defaults")
          .tf_plan(Mode::Online).with_examples(
              "  gradplan straightline reservoirs -hr 10 -phr 5 --opt Adam -lr 0.1 -sch 200 50 -25"),
      form(Command::Plan, "hindsight", "Plan online in hindsight, with tf-plan's defaults")
          .tf_plan(Mode::Hindsight).with_examples(
              "  gradplan hindsight reservoirs -hr 10 --opt Adam -lr 0.1 -e 100 --warm-start"),
  };
  // clang-format on
}

} // namespace gradplan::cli
