#pragma once

#include "options.hpp"
#include "text/progress.hpp"

#include <nlohmann/json_fwd.hpp>

namespace gradplan::cli {

struct Seconds {
  double parse = 0;
  double total = 0;
};

/// The members of `plan`'s document that say how it planned, and how long that took.
nlohmann::ordered_json planning_json(const Options& options, const PlanStatistics& statistics,
                                     Seconds seconds, bool interrupted);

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
