#pragma once

#include <gradplan/simulator.hpp>

namespace gradplan::report {

/// The values of a step that is recorded without details.
inline std::size_t basic_values(const Model& model) {
  return model.size(Vector::State) + model.size(Vector::Action) + 1;
}

std::string describe_violations(const Evaluation& evaluation);

} // namespace gradplan::report
