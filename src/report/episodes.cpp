#include "report/episodes.hpp"

#include "report/wording.hpp"

#include <gradplan/report.hpp>

#include <fmt/format.h>

#include <limits>

namespace gradplan::report {

std::string describe_violations(const Evaluation& evaluation) {
  if (evaluation.precondition_violations == 0 && evaluation.invariant_violations == 0) {
    return "none";
  }
  return fmt::format("{} with an illegal action, {} with a broken state-invariant",
                     counted(evaluation.precondition_violations, "step"), evaluation.invariant_violations);
}

EvaluationOptions recording_for_page(const Model& model, int horizon) {
  constexpr std::size_t most_values = 10'000'000;
  constexpr std::size_t most_episodes = 100;
  const std::size_t step = basic_values(model) + 2 * model.size(Vector::Action) +
                           model.size(Vector::Intermediate) + model.size(Vector::Observation);
  const std::size_t room =
      most_values / step / std::max(horizon > 0 ? horizon : model.horizon().value_or(0), 1);
  EvaluationOptions options{0, static_cast<int>(std::clamp<std::size_t>(room, 1, most_episodes)),
                            std::numeric_limits<std::size_t>::max()};
  options.details = true;
  return options;
}

} // namespace gradplan::report
