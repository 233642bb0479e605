#pragma once

#include "arguments/flags.hpp"

namespace gradplan::cli {

/// `batch_size` for `--batch-size`.
std::string config_key(const std::string& flag);

/// Reads `--config`: a JSON object keyed by the long names of the form's flags, with `_` for `-`.
/// Throws an input error with the place of what is wrong.
void apply_config_file(const CommandForm& form, Options& options);

} // namespace gradplan::cli
