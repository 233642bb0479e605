#pragma once

#include "planner/search/setup.hpp"

#include <gradplan/bundle.hpp>

namespace gradplan {

/// As `write_bundle`.
BundleTarget compile_bundle(const Model& model, PlanOptions options, const std::filesystem::path& folder,
                            const BundleTarget& target);
/// If the options name a bundle, takes it out of them, and makes the context's devices load from it. Throws
/// if it is for another problem.
void use_bundle(const Model& model, PlanOptions& options, PlannerContext& context);

} // namespace gradplan
