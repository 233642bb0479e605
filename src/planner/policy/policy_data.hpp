#pragma once

#include "engine/network/network.hpp"
#include "engine/optimizer_state.hpp"
#include "planner/policy/feedback.hpp"
#include "planner/values/value_function.hpp"

#include <map>
#include <string>
#include <variant>

namespace gradplan {

struct StepPlan {
  /// The slots of the encoded action that it sets; the others keep their defaults.
  std::vector<int> slots;
  /// A parameter for each of them, step after step.
  std::vector<double> parameters;
  Feedback feedback = {};
  /// The flat state that step 0 was planned for, if that is known.
  std::vector<double> start = {};
};

/// The result of training, as a saved file holds it.
struct PolicyData {
  int horizon = 1;
  bool keeps_invariants = true;
  /// In the order of `PolicyKind`.
  std::variant<StepPlan, Network, ValueFunction> content;
  /// Hyper-parameters, by name, that training resumes with. Acting ignores them.
  std::map<std::string, double> training;
  /// Only in a checkpoint.
  std::optional<OptimizerState> optimizer = std::nullopt;
};

/// To and from a public `Policy`. Defined with it, in policy.cpp.
Policy make_policy(const Model& model, PolicyData data);
const PolicyData& policy_data(const Policy& policy);
const Model& policy_model(const Policy& policy);

/// Null if there is no policy, or it is of another kind.
template <class Content> const Content* content_of(const std::shared_ptr<const Policy>& policy) {
  return policy ? std::get_if<Content>(&policy_data(*policy).content) : nullptr;
}

} // namespace gradplan
