#include "planner/population/nan_origin.hpp"

#include "compiler/ir/step_evaluator.hpp"
#include "core/random.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool is_bad(double value) {
  return !(std::abs(value) <= std::numeric_limits<float>::max());
}

/// Follows a bad row back through the operands that it takes its value from.
Span trace_back(const StepEvaluator& evaluator, Value node, int row) {
  for (int i = 0; i < static_cast<int>(node->operands.size()); ++i) {
    if (node->op == Op::Select && i != (evaluator.at(node[0], row) != 0 ? 1 : 2)) {
      continue;
    }
    const bool reduces = is_reduction(node->op);
    const int first = reduces ? 0 : (node->map ? node->map->at(row) : row);
    for (int source = first; source < (reduces ? node[0]->size : first + 1); ++source) {
      if ((!reduces || node->map->at(source) == row) && is_bad(evaluator.at(node[i], source))) {
        const Span deeper = trace_back(evaluator, node[i], source);
        return deeper.line > 0 ? deeper : node->span;
      }
    }
  }
  return node->span;
}

} // namespace

std::optional<Span> nan_origin(const Program& step, const Start& start, std::span<const double> plan,
                               int width) {
  StepEvaluator evaluator(step);
  Random random(0);
  std::vector<double> uniform(step.extent(Array::Uniform));
  std::vector<double> normal(step.extent(Array::Normal));
  std::vector<double> settings(kernel::kSettingCount, 1);
  settings[kernel::ProbabilityFloor] = 0;
  evaluator.bind(Array::Uniform, uniform.data());
  evaluator.bind(Array::Normal, normal.data());
  evaluator.bind(Array::Setting, settings.data());
  evaluator.start(start.state.data());
  for (int t = 0; t < start.horizon; ++t, evaluator.commit()) {
    std::ranges::generate(uniform, [&] { return random.uniform(); });
    std::ranges::generate(normal, [&] { return random.normal(); });
    evaluator.bind(Array::Parameter, plan.data() + std::ptrdiff_t{t} * width);
    evaluator.run();
    for (const Value root : step.roots()) {
      for (int row = 0; row < root->size; ++row) {
        if (is_bad(evaluator.at(root, row))) {
          const Span place = trace_back(evaluator, root, row);
          return place.line > 0 ? std::optional(place) : std::nullopt;
        }
      }
    }
  }
  return std::nullopt;
}

} // namespace gradplan
