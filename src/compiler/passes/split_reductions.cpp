#include "compiler/passes/split_reductions.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// A second level costs a barrier, so it must save a worker this many terms.
constexpr int kLeastSavedTerms = 32;

/// The divisor of `extent` that leaves a worker the fewest terms on both levels together.
int choose_parts(int extent, int terms, int most) {
  int best = 1;
  int fewest = terms - kLeastSavedTerms;
  for (int parts = 2; parts <= std::min(extent, most) && parts < fewest; ++parts) {
    if (extent % parts == 0 && terms / parts + parts < fewest) {
      best = parts;
      fewest = terms / parts + parts;
    }
  }
  return best;
}

} // namespace

Program split_reductions(const Program& program, int workers) {
  return rewrite(program, [&](Value node, std::vector<Value> operands) {
    // All the workers share a reduction to one row as it is.
    if (!is_reduction(node->op) || node->size == 1 || !node->map->is_projection()) {
      return rebuild(node, std::move(operands));
    }
    const int rows = node->size;
    std::vector<Axis> axes = node->map->axes;
    const auto longest = std::ranges::max_element(
        axes, {}, [](const Axis& axis) { return axis.stride == 0 ? axis.extent : 0; });
    const int parts =
        longest->stride == 0 ? choose_parts(longest->extent, node->map->from / rows, workers / rows) : 1;
    if (parts == 1) {
      return rebuild(node, std::move(operands));
    }
    longest->extent /= parts;
    axes.insert(longest + 1, {parts, rows});
    return reduce(node->op, reduce(node->op, operands[0], strided_map(axes, 0, parts * rows)),
                  strided_map({{parts, 0}, {rows, 1}}, 0, rows));
  });
}

} // namespace gradplan
