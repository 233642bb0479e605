#pragma once

#include "compiler/model/ground_names.hpp"

namespace gradplan {

/// A copy with these values. Throws if a position does not exist, or a value is not of its type.
CheckedModel set_non_fluents(const CheckedModel& model, const GroundNames& names,
                             std::vector<NonFluentValue> values);

/// Whether both have the same fluents over the same objects, so that their vectors mean the same.
bool has_same_fluents(const CheckedModel& model, const CheckedModel& other);

/// Both throw a usage error past the last position in `Vector::NonFluent`.
const Fluent& non_fluent_at(const CheckedModel& model, std::size_t index);
std::string non_fluent_name(const CheckedModel& model, std::size_t index);

/// Throws unless these values can be a non-fluent's from this step on.
void check_series(const CheckedModel& model, std::size_t index, int step, std::span<const double> values);
/// Changes one of the series of a model that is the caller's own.
void set_forecast(const CheckedModel& model, int step, std::size_t index, std::span<const double> values);
/// Throws unless a planner or a policy can go on with the other model.
void check_update(const CheckedModel& model, const CheckedModel& other);
/// They join the model's series, or replace them.
CheckedModel set_series(const CheckedModel& model, const std::vector<NonFluentSeries>& series);
/// A warning if a column has no value for one of so many steps, and otherwise nothing.
std::string describe_early_end(const CheckedModel& model, int column, std::int64_t steps);
/// Those of all its columns.
std::vector<std::string> describe_early_ends(const CheckedModel& model, std::int64_t steps);

} // namespace gradplan
