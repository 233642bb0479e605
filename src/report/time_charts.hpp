#pragma once

#include "report/line_chart.hpp"
#include "report/page.hpp"

#include <gradplan/simulator.hpp>

#include <array>

// What the recorded episodes did over time. There must be at least one, with details.

namespace gradplan::report {

/// How lines and bands are to be read.
std::string spread_note(const Evaluation& evaluation);

std::string draw_rewards(const Evaluation& evaluation);
/// The first two real state fluents. Throws a usage error if there are fewer.
std::array<std::size_t, 2> path_coordinates(const Model& model);
/// Those against each other.
std::string draw_paths(const Model& model, const Evaluation& evaluation);

/// A section with a card or two for each state or action fluent.
void add_fluent_section(Page& page, const Model& model, const Evaluation& evaluation, Vector vector);
/// A section with a card for each of the model's series, if it has any.
void add_series_section(Page& page, const Model& model, const Evaluation& evaluation);

} // namespace gradplan::report
