#pragma once

#include "engine/training_job.hpp"

namespace gradplan {

/// The expression where a plan's reward or state first stops being finite, if it does so again when the
/// plan is replayed in f64 with values past the range of f32 counted as infinite.
std::optional<Span> nan_origin(const Program& step, const Start& start, std::span<const double> plan,
                               int width);

} // namespace gradplan
