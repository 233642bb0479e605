#include "compiler/passes/keep_nans.hpp"

#include "kernel/arguments.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

bool can_leave_domain(Value node) {
  switch (node->op) {
  case Op::Constant: return std::ranges::any_of(node->values, [](double x) { return std::isnan(x); });
  case Op::Divide: return !node[1].is_constant();
  case Op::Pow:
  case Op::Sqrt:
  case Op::Ln:
  case Op::Asin:
  case Op::Acos:
  case Op::Gamma: return !node[0]->is_input(Array::Uniform);
  default: return false;
  }
}

bool drops_nan(Op op) {
  return op == Op::Min || op == Op::Max || op == Op::Minimum || op == Op::Maximum || op == Op::Sign;
}

NodeTable<bool> possible_nans(const Program& program) {
  NodeTable<bool> may_be_nan;
  for (const Value node : program.nodes()) {
    const bool inherits = std::ranges::any_of(node->operands, [&](Value x) { return may_be_nan[x]; });
    // What is stopped is lowering's own bookkeeping, such as the scores of an argmax.
    may_be_nan[node] =
        node->type != ValueKind::Bool && node->op != Op::Stop && (inherits || can_leave_domain(node));
  }
  return may_be_nan;
}

/// Zero, or NaN where `x` is.
Value nan_or_zero(Value x) {
  return select(equal(x, x), 0, x);
}

} // namespace

Program keep_nans(const Program& program) {
  NodeTable<bool> may_be_nan = possible_nans(program);
  return rewrite(program, [&](Value node, const std::vector<Value>& operands) {
    Value result = rebuild(node, operands);
    for (int i = 0; drops_nan(node->op) && i < static_cast<int>(operands.size()); ++i) {
      if (may_be_nan[node[i]]) {
        result = result + (is_reduction(node->op) ? sum(nan_or_zero(operands[i]), node->map)
                                                  : nan_or_zero(operands[i]));
      }
    }
    return result;
  });
}

Program expose_nan_states(Program program) {
  NodeTable<bool> may_be_nan = possible_nans(program);
  const auto result = [&](kernel::Result which) -> Value& {
    return std::ranges::find(program.outputs, static_cast<int>(which), &Output::offset)->value;
  };
  for (const Carried& state : program.states) {
    if (may_be_nan[state.next]) {
      const Value lost = select(result(kernel::Alive), reduce(Op::Sum, nan_or_zero(state.next)), 0);
      result(kernel::Reward) = result(kernel::Reward) + lost;
    }
  }
  return program;
}

} // namespace gradplan
