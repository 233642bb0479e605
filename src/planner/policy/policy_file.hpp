#pragma once

#include "planner/policy/policy_data.hpp"

namespace gradplan {

/// The text of a policy's file, as docs/policy-format.md describes it.
std::string policy_text(const Model& model, const PolicyData& data);
/// Throws an input error that names the file if it is damaged, or was saved for other fluents.
PolicyData read_policy(const Model& model, const std::filesystem::path& file);

} // namespace gradplan
