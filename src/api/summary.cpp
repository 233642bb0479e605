#include "compiler/programs/task.hpp"
#include "core/float_mode.hpp"

#include <gradplan/summary.hpp>

#include <algorithm>
#include <map>

namespace gradplan {

Summary summarize(const Model& model) {
  const DefaultFloatMode mode;
  const Task task(checked_model(model), true);
  const CheckedModel& checked = task.model();
  Summary summary{task.is_stochastic(), task.dynamics().terms, {}, {}};
  const std::vector<Field>& fields = task.dynamics().action_encoding.fields();
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto& [box, now] = task.constraints().bounds[i];
    if (fields[i].slot_kind() != ValueKind::Bool) {
      // Adding 0 turns -0 into 0.
      summary.bounds.push_back(
          {checked.fluents[fields[i].fluent].name, std::ranges::min(box.lower->values) + 0.0,
           std::ranges::max(box.upper->values) + 0.0, !now.lower.is_constant() || !now.upper.is_constant()});
    }
  }
  // One note a line, in the order of the text.
  std::map<std::tuple<int, int, bool>, std::string> notes;
  for (const Span& place : task.training({}).places) {
    notes.try_emplace({place.source, place.line, false},
                      checked.place(place) + ": smoothed for the gradient");
  }
  for (const Check& check : task.constraints().checks) {
    if (!check.projected) {
      notes.try_emplace({check.span.source, check.span.line, true},
                        checked.place(check.span) +
                            (check.invariant ? ": kept by multipliers, if it binds"
                                             : ": met by multipliers and by repairing each action"));
    }
  }
  for (auto& note : notes) {
    summary.approximations.push_back(std::move(note.second));
  }
  return summary;
}

} // namespace gradplan
