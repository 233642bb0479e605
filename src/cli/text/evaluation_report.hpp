#pragma once

#include "options.hpp"

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace gradplan::cli {

/// The horizon that was asked for, or else the instance's, or else 0.
int steps_executed(const Options& options, const Model& model);

/// Records what the displays, the logs and the report will need, in bounded memory.
EvaluationOptions evaluation_options(const Options& options, const Model& model);

/// Logs the constraints that were broken, and shows the first episode if that was asked for.
void show_episode(const Options& options, const Model& model, const Evaluation& evaluation);

/// `return` and `violations`.
nlohmann::ordered_json score_json(const Evaluation& evaluation);
/// Writes a line of JSON: the members of `before`, those that all commands give for an evaluation, and those
/// of `after`. It goes to `target`, or with none to stdout.
void write_result(nlohmann::ordered_json before, const Options& options, const Model& model,
                  const Evaluation& evaluation, const nlohmann::ordered_json& after,
                  std::string* target = nullptr);

std::string describe_return(const Evaluation& evaluation);
/// The first lines of the summary: the problem, the return and the violations.
std::string describe_evaluation(const Model& model, const Evaluation& evaluation);
/// The last lines: the files that were written.
std::string describe_files(const Options& options, const std::vector<std::filesystem::path>& logs);

} // namespace gradplan::cli
