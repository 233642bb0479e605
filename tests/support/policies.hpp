#pragma once

#include "planner/policy/policy_data.hpp"

namespace gradplan::testing {

/// Untrained: it reads every slot and sets every slot, with weights from a seed and heads of each shape.
Network random_network(const Model& model, const std::vector<int>& hidden,
                       Activation activation = Activation::Tanh);

/// A file that format version 1 is pinned by, such as `plan.json` or their problem, `kiln.rddl`.
std::filesystem::path version_1_file(const std::string& name);
std::filesystem::path version_2_file(const std::string& name);

} // namespace gradplan::testing
