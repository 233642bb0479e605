#pragma once

#include "options.hpp"

#include <span>

namespace gradplan::cli {

/// What a page shows of planning; `simulate` has none.
struct TrainingHistory {
  const PlanStatistics& statistics;
  std::span<const Progress> curve;
};

/// The page of `--report` for `plan` and `simulate`. `policy` says what was played, and where.
std::string run_page(const Options& options, const Model& model, const Evaluation& evaluation,
                     const std::string& policy,
                     const std::optional<TrainingHistory>& learning = std::nullopt);

std::string profile_page(const Model& model, const Profile& profile);

} // namespace gradplan::cli
