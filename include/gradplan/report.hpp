#pragma once

// Reports for people and scripts. They are a library of their own, `gradplan::report`.

#include <gradplan/profile.hpp>

#include <optional>
#include <string>
#include <vector>

namespace gradplan::report {

/// What a page says of a run, besides its episodes.
struct RunNotes {
  /// What was played, and where.
  std::string subtitle = {};
  /// If 0, the instance's.
  int horizon = 0;
  /// Of the planner, if there was one: its statistics, and what it told `on_progress`.
  std::optional<PlanStatistics> statistics = std::nullopt;
  std::optional<std::vector<Progress>> curve = std::nullopt;
  /// Whether that curve runs on from one decision to the next.
  bool is_online = false;
  /// Whether to draw the first two real state fluents against each other.
  bool draws_path = false;
};

/// Options that record what a page shows, in bounded memory. A `horizon` of 0 is the instance's.
EvaluationOptions recording_for_page(const Model& model, int horizon = 0);

// Pages are self-contained HTML, with no script.

/// Throws unless the evaluation has an episode with details.
std::string run_page(const Model& model, const Evaluation& evaluation, const RunNotes& notes = {});
std::string profile_page(const Model& model, const Profile& profile);

/// What `gradplan profile` prints, without `--json` and with it.
std::string profile_text(const Model& model, const Profile& profile);
std::string profile_json(const Model& model, const Profile& profile);

} // namespace gradplan::report
