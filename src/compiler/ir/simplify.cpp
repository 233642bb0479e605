#include "compiler/ir/simplify.hpp"

#include "core/map_to_vector.hpp"

#include <algorithm>
#include <cmath>

namespace gradplan {
namespace {

/// An operation that has a neutral value and an absorbing one, on either side.
Value absorb(Value a, Value b, double neutral, double absorbing) {
  if (a.is(absorbing) || b.is(neutral)) {
    return a;
  }
  return b.is(absorbing) || a.is(neutral) ? b : Value();
}

Value simplify_product(Op op, Value a, Value b) {
  if (const Value simpler = absorb(a, b, 1, 0)) {
    return simpler;
  }
  if (a.is(-1) || b.is(-1)) {
    return a.is(-1) ? -b : -a;
  }
  const bool never_zero = a.is_constant() && std::ranges::count(a->values, 0.0) == 0 && !a->argument;
  return op == Op::Gate && (never_zero || !b->risky) ? a * b : Value();
}

Value simplify_select(Value condition, Value a, Value b) {
  if (condition.is(1) || a == b) {
    return a;
  }
  if (condition.is(0)) {
    return b;
  }
  if (condition->op == Op::Not) {
    return select(condition[0], b, a);
  }
  if (a->type != ValueKind::Bool || b->type != ValueKind::Bool) {
    return {};
  }
  if (a.is(1) || b.is(0)) {
    return a.is(1) ? condition | b : condition & a;
  }
  if (a.is(0) || b.is(1)) {
    return a.is(0) ? ~condition & b : ~condition | a;
  }
  return {};
}

Value simplify_power(Value base, Value exponent) {
  constexpr int kLargestExpanded = 8;
  if (exponent.is(0.5)) {
    return apply(Op::Sqrt, base);
  }
  Value product = base;
  for (int n = 1; n <= kLargestExpanded; ++n) {
    if (exponent.is(n) || exponent.is(-n)) {
      for (int factor = 1; factor < n; ++factor) {
        product = product * base;
      }
      return exponent.is(n) ? product : 1 / product;
    }
  }
  // A draw has no exact powers to keep, and no zero or sign for a general power to spend time on.
  const bool is_draw = base->sign == KnownSign::Positive && (base->op == Op::Input || base->op == Op::Negate);
  return is_draw ? apply(Op::Exp, exponent * apply(Op::Ln, base)) : Value();
}

/// Work on values that are repeated over all rows is done once.
Value hoist(Op op, const std::vector<Value>& operands) {
  const int size = operands[0]->size;
  const auto repeated = [](Value x) {
    return x.is_constant() ? x->values.size() == 1 : x->op == Op::Gather && x[0]->size == 1;
  };
  if (size == 1 || !std::ranges::all_of(operands, repeated)) {
    return {};
  }
  const auto single = map_to_vector(operands, [&](Value x) { return gather(x, strided_map({}, 0, size)); });
  return gather(operands[0]->graph->apply(op, single), collapse_map(size));
}

Value simplify_by_rule(Op op, const std::vector<Value>& x) {
  switch (op) {
  case Op::Negate:
  case Op::Not: return x[0]->op == op ? x[0][0] : Value();
  case Op::Add: return absorb(x[0], x[1], 0, std::nan(""));
  case Op::Subtract:
    if (x[0].is(0)) {
      return -x[1];
    }
    return x[1].is(0) ? x[0] : Value();
  case Op::Multiply:
  case Op::Gate: return simplify_product(op, x[0], x[1]);
  case Op::Divide: return x[1].is(1) ? x[0] : Value();
  case Op::And: return x[0] == x[1] ? x[0] : absorb(x[0], x[1], 1, 0);
  case Op::Or: return x[0] == x[1] ? x[0] : absorb(x[0], x[1], 0, 1);
  case Op::Min: return absorb(x[0], x[1], kInfinity, -kInfinity);
  case Op::Max: return absorb(x[0], x[1], -kInfinity, kInfinity);
  case Op::Less:
    return x[0].is(kInfinity) || x[1].is(-kInfinity) ? x[0]->graph->literal(0, x[0]->size, ValueKind::Bool)
                                                     : Value();
  case Op::Select: return simplify_select(x[0], x[1], x[2]);
  case Op::Pow: return simplify_power(x[0], x[1]);
  case Op::Clamp: return x[1].is(-kInfinity) && x[2].is(kInfinity) ? x[0] : Value();
  case Op::AsBool: return x[0]->type == ValueKind::Bool ? x[0] : Value();
  case Op::Either:
  case Op::Through: return x[1].is_constant() ? x[0] : Value();
  default: return {};
  }
}

} // namespace

Value simplify(Op op, const std::vector<Value>& operands) {
  const Value simpler = simplify_by_rule(op, operands);
  return simpler ? simpler : hoist(op, operands);
}

} // namespace gradplan
