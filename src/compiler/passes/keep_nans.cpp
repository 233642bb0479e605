#include "compiler/passes/keep_nans.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool can_leave_domain(Value node) {
  switch (node->op) {
  case Op::Divide: return !node[1].is_constant();
  case Op::Pow:
  case Op::Sqrt:
  case Op::Ln:
  case Op::Asin:
  case Op::Acos:
  case Op::Gamma: return node[0]->op != Op::Input || node[0]->array != Array::Uniform;
  default: return false;
  }
}

bool drops_nan(Op op) {
  return op == Op::Min || op == Op::Max || op == Op::Minimum || op == Op::Maximum || op == Op::Sign;
}

} // namespace

Program keep_nans(const Program& program) {
  NodeTable<bool> suspect;
  return rewrite(program, [&](Value node, const std::vector<Value>& operands) {
    // What is stopped is lowering's own bookkeeping, such as the scores of an argmax.
    suspect[node] =
        node->type != ValueKind::Bool && node->op != Op::Stop &&
        (can_leave_domain(node) || std::ranges::any_of(node->operands, [&](Value x) { return suspect[x]; }));
    Value result = rebuild(node, operands);
    for (int i = 0; drops_nan(node->op) && i < static_cast<int>(operands.size()); ++i) {
      if (suspect[node[i]]) {
        const Value poison = select(equal(operands[i], operands[i]), 0, operands[i]);
        result = result + (is_reduction(node->op) ? sum(poison, node->map) : poison);
      }
    }
    return result;
  });
}

} // namespace gradplan
