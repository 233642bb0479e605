#pragma once

#include <gradplan/planner.hpp>

#include <filesystem>
#include <string>

namespace gradplan {

/// What a bundle's kernels are compiled for.
struct BundleTarget {
  /// `x86-64`, `x86-64-v2`, `x86-64-v3`, `x86-64-v4` or `aarch64`. If empty, the best that this machine runs.
  std::string processor = {};
  /// Such as `sm_90`. If empty, this machine's card where the options ask for a GPU, and otherwise none.
  std::string gpu = {};
};

/// Compiles every kernel that a `Planner` with these options can need, into a folder for
/// `PlanOptions::bundle`. It needs the target's compiler, but not the target. Returns what it compiled for.
BundleTarget write_bundle(const Model& model, const PlanOptions& options, const std::filesystem::path& folder,
                          const BundleTarget& target = {});

} // namespace gradplan
