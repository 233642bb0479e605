#include "arguments/command_line.hpp"

#include "arguments/config_file.hpp"
#include "arguments/option_values.hpp"
#include "arguments/resolve.hpp"
#include "arguments/tf_plan_forms.hpp"
#include "catalogue/lookup.hpp"
#include "io/output.hpp"
#include "report/version.hpp"

#include <gradplan/error.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>

namespace gradplan::cli {
namespace {

constexpr const char* examples = R"(Examples:
  gradplan navigation --viz navigation           a bundled example
  gradplan domain.rddl instance.rddl --json      your own files
  gradplan Reservoir_ippc2023 1                  with rddlrepository installed
  gradplan reservoirs -m online --time 0.05      replan at every step
  gradplan heating --report run.html             a page of plots

With no command, gradplan plans. 'gradplan COMMAND --help' lists a command's options.)";

void add_flag(CLI::App& app, const Flag& flag, Options& options) {
  const auto read = [&flag, &options](const std::string& text) {
    try {
      flag.read(text);
    } catch (const BadValue& wanted) {
      throw Error(Error::Kind::Usage,
                  flag.long_name() + ": expected " + wanted.what() + ", found '" + text + "'");
    }
    std::string& given = options.given[flag.long_name()];
    given = flag.repeats && !given.empty() ? given + ' ' + text : text;
  };
  CLI::Option* option = nullptr;
  if (flag.values == 0) {
    option = app.add_flag_callback(flag.names, [read] { read(""); }, flag.help);
  } else {
    const auto read_all = [read](const CLI::results_t& values) {
      read(CLI::detail::join(values, " "));
      return true;
    };
    option = app.add_option(flag.names, read_all, flag.help)->type_size(flag.values)->type_name(flag.shape);
  }
  if (flag.repeats) {
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  option->group(flag.group);
}

void add_command(CLI::App& program, const CommandForm& form, Options& options) {
  CLI::App& app = *program.add_subcommand(form.name, form.help);
  app.footer(form.footer);
  app.set_version_flag("--version", version);
  if (form.command != Command::Devices) {
    const bool many = form.command == Command::Many;
    app.add_option(many ? "FILE" : "PROBLEM", options.problem,
                   many ? "RDDL files, each with an instance"
                        : "One RDDL file, a domain and an instance, an example's name, or an id")
        ->type_name("")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->required();
  }
  for (const Flag& flag : form.flags) {
    add_flag(app, flag, options);
  }
}

/// Whether the words start with the problem or one of its options, as in tf-plan's first form.
bool lacks_command(const std::vector<CommandForm>& forms, const std::string& first) {
  std::vector<std::string> commands = {"-h", "--help", "--version"};
  for (const CommandForm& form : forms) {
    commands.push_back(form.name);
  }
  if (std::ranges::count(commands, first) > 0) {
    return false;
  }
  if (!first.starts_with('-') && catalogue::is_unknown_name(first)) {
    throw Error(Error::Kind::Usage, "'" + first + "' is neither a command nor a file, nor a known problem" +
                                        catalogue::advice_for_name(first, commands));
  }
  return true;
}

} // namespace

std::optional<Options> parse_command_line(std::vector<std::string> words) {
  if (words.empty()) {
    throw Error(Error::Kind::Usage, "expected a command or an RDDL file");
  }
  Options options;
  const std::vector<CommandForm> forms = command_forms(options);
  words = with_long_names(std::move(words));
  if (lacks_command(forms, words.front())) {
    words.insert(words.begin(), "plan");
  } else {
    options.command_name = words.front();
  }
  const auto chosen = std::ranges::find(forms, words.front(), &CommandForm::name);

  CLI::App program("Plans RDDL problems by gradient descent, on fused CPU and GPU kernels.", "gradplan");
  program.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  program.get_formatter()->column_width(36);
  program.require_subcommand(1);
  for (const CommandForm& form : forms) {
    if (chosen == forms.end() || &form == &*chosen) {
      add_command(program, form, options);
    }
  }
  program.footer(examples);
  program.set_version_flag("--version", version);

  std::ranges::reverse(words); // CLI11 takes them last first.
  try {
    program.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    program.exit(request, text);
    print(text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(Error::Kind::Usage, error.what());
  }
  options.command = chosen->command;
  if (!options.config_file.empty()) {
    apply_config_file(*chosen, options);
  }
  if (chosen->tf_plan_mode) {
    apply_tf_plan_defaults(options, *chosen->tf_plan_mode);
  }
  resolve_options(options);
  return options;
}

} // namespace gradplan::cli
