#pragma once

#include "io/json_writer.hpp"
#include "options.hpp"
#include "text/progress.hpp"

namespace gradplan::cli {

struct Seconds {
  double parse = 0;
  double total = 0;
};

/// Writes the members of `plan`'s document into an open object.
void write_plan_members(JsonWriter& json, const Options& options, const Model& model,
                        const Evaluation& evaluation, const PlanStatistics& statistics, Seconds seconds,
                        bool interrupted);

/// `offline on cpu: 100 epochs of 32 plans x 1 sample`
std::string describe_search(const Options& options, const PlanStatistics& statistics);
/// The lines of the summary that say how it planned, and how long that took.
std::string describe_work(const Options& options, const PlanStatistics& statistics, Seconds seconds,
                          bool interrupted);

/// The `>>` lines that tf-plan prints before it plans, and after.
std::string describe_tf_plan_settings(const Options& options, const Model& model);
std::string describe_tf_plan_totals(const Options& options, const Evaluation& evaluation,
                                    const PlanStatistics& statistics, const History& history);

} // namespace gradplan::cli
