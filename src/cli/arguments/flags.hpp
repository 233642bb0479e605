#pragma once

#include "options.hpp"

#include <functional>
#include <string>
#include <vector>

namespace gradplan::cli {

/// An option of a command, whether it comes from the command line or from a `--config` file.
struct Flag {
  /// With commas between them, such as `-b,--batch-size`.
  std::string names;
  /// What stands for its values in the help.
  std::string shape;
  std::string help;
  std::string group;
  /// 0 for a switch.
  int values = 1;
  /// Gets several values with spaces between them; a switch gets nothing, or `false` to undo it. Throws
  /// `BadValue`.
  std::function<void(std::string_view)> read;
  /// Whether each use adds to the earlier ones.
  bool repeats = false;

  /// The first of its names with two dashes.
  [[nodiscard]] std::string long_name() const;
};

struct CommandForm {
  Command command = Command::Plan;
  std::string name;
  std::string help;
  std::string footer;
  std::vector<Flag> flags;
  /// For tf-plan's commands.
  std::optional<Mode> tf_plan_mode;
};

/// Every command, with flags that write into `options`.
std::vector<CommandForm> command_forms(Options& options);

} // namespace gradplan::cli
