#pragma once

#include "io/json_writer.hpp"
#include "options.hpp"

#include <string>

namespace gradplan::cli {

/// The horizon that was asked for, or else the instance's, or else 0.
int steps_executed(const Options& options, const Model& model);

/// Records what the displays, the logs and the report will need, in bounded memory.
EvaluationOptions evaluation_options(const Options& options, const Model& model);

/// Logs the constraints that were broken, and shows the first episode if that was asked for.
void show_episode(const Options& options, const Model& model, const Evaluation& evaluation);

/// Writes the `return` and `violations` members into an open object.
void write_score(JsonWriter& json, const Evaluation& evaluation);
/// Writes all the members that `plan` and `simulate` share.
void write_evaluation(JsonWriter& json, const Options& options, const Model& model,
                      const Evaluation& evaluation);

std::string describe_return(const Evaluation& evaluation);
std::string describe_violations(const Evaluation& evaluation);
/// The first lines of the summary: the problem, the return and the violations.
std::string describe_evaluation(const Model& model, const Evaluation& evaluation);
/// The last lines: the files that were written.
std::string describe_files(const Options& options, const std::vector<std::filesystem::path>& logs);

} // namespace gradplan::cli
