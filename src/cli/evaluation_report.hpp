#pragma once

#include "commands.hpp"
#include "json_writer.hpp"

#include <string>

namespace gradplan::cli {

/// Logs the constraints that were broken, and shows the first episode if that was asked for.
void show_episode(const Job& job, const Evaluation& evaluation);

/// Writes the members that `plan` and `simulate` share, into an open object.
void write_evaluation(JsonWriter& json, const Model& model, const Evaluation& evaluation);

/// The first lines of the summary: the problem, the return and the violations.
std::string describe_evaluation(const Model& model, const Evaluation& evaluation);

} // namespace gradplan::cli
