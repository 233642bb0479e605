#include "compiler/ground/derivatives.hpp"

#include <map>

namespace gradplan {

std::vector<Partial> partials(Value node, Dependence& varies) {
  std::vector<Partial> found;
  // By id, so that all of a node's users come before it.
  std::map<int, Partial, std::greater<>> pending;
  if (varies(node)) {
    pending[node->id] = {node, node->graph->literal(1)};
  }
  while (!pending.empty()) {
    const auto [result, seed] = pending.begin()->second;
    pending.erase(pending.begin());
    if (result->op == Op::Input && !seed.is(0)) {
      found.push_back({result, seed});
    }
    const auto adjoint = operation(result->op).adjoint;
    for (int i = 0; i < std::ssize(result->operands) && adjoint != nullptr; ++i) {
      if (const Value share = varies(result[i]) ? adjoint(result, i, seed) : Value()) {
        const auto [entry, is_new] = pending.try_emplace(result[i]->id, Partial{result[i], share});
        entry->second.value = is_new ? share : entry->second.value + share;
      }
    }
  }
  return found;
}

} // namespace gradplan
