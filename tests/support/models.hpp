#pragma once

#include "compiler/model/checked_model.hpp"

#include <gradplan/error.hpp>
#include <gradplan/model.hpp>

#include <string>

namespace gradplan::testing {

/// A whole problem, which messages call `test.rddl`.
inline Model model_from(const std::string& text) {
  return Model::parse({{.name = "test.rddl", .text = text}});
}

/// The text of a problem, from the sections of its domain and of its instance. The domain's sections
/// start on line 1. The instance may hold `objects { }` and `non-fluents { }`, and has a horizon of 10
/// unless it gives one.
inline std::string problem_text(const std::string& domain, const std::string& instance = "") {
  const bool has_horizon = instance.find("horizon") != std::string::npos;
  return "domain d { " + domain + "\n}\ninstance i { domain = d; " + instance +
         (has_horizon ? "" : " horizon = 10;") + " }\n";
}

inline Model model_of(const std::string& domain, const std::string& instance = "") {
  return model_from(problem_text(domain, instance));
}

/// The message of the error of this kind that `work` throws. Anything else gives a text that says so.
template <class Work> std::string error_from(const Work& work, Error::Kind kind = Error::Kind::Input) {
  try {
    work();
  } catch (const Error& error) {
    return error.kind() == kind ? error.what() : "(an error of another kind)";
  }
  return "(no error)";
}

} // namespace gradplan::testing
