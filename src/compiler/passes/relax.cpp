#include "compiler/passes/relax.hpp"

#include "compiler/passes/dataflow.hpp"
#include "kernel/arguments.hpp"

namespace gradplan {
namespace {

/// Keeps the factors of a conjunction above zero, so that its adjoint can divide by them.
constexpr double kLeastFactor = 1e-6;

Value setting(Value near, kernel::Setting which) {
  return near->graph->input(Array::Setting, which, 1);
}

Value mix(Value exact, Value smooth, kernel::Setting share) {
  return through(smooth + setting(smooth, share) * (exact - smooth), smooth);
}

Value conjunction(Value factors, const MapPtr& map) {
  return reduce(Op::PositiveProduct, through(max(factors, kLeastFactor), factors), map);
}

Value smooth_sign(Value x) {
  return apply(Op::SoftSign, setting(x, kernel::Sharpness) * x);
}

/// Mixes the bool `exact` into a smooth step, in a form that costs one choice and one multiply-add.
Value positive(Value x, Value exact) {
  const Value hardness = setting(x, kernel::Hardness);
  const Value low = 0.5 - 0.5 * hardness;
  const Value sign = smooth_sign(x);
  return through(select(exact, 1 - low, low) + low * sign, 0.5 * sign);
}

/// For whole numbers a ramp is exact, and only its slope needs tails.
Value at_least_one(Value x) {
  return through(min(max(x, 0), 1), 0.5 * apply(Op::SoftSign, 2 * x - 1));
}

Value blend(Value weight, Value a, Value b) {
  const Value safe_a = a->risky ? select(apply(Op::IsFinite, a), a, b) : a;
  const Value safe_b = b->risky ? select(apply(Op::IsFinite, b), b, a) : b;
  return safe_b + guarded(weight, safe_a - safe_b);
}

Value relax_comparison(Value node, Value a, Value b) {
  const ValueKind type = std::max(node[0]->type, node[1]->type);
  if (node->op == Op::Equal) {
    if (type == ValueKind::Bool) {
      return 1 - a - b + 2 * a * b;
    }
    const Value gap = a - b;
    return through(max(1 - abs(gap), 0), 1 / (1 + gap * gap));
  }
  if (type != ValueKind::Real) {
    return at_least_one(node->op == Op::Less ? b - a : b - a + 1);
  }
  return positive(b - a, apply(node->op, a, b));
}

/// The smooth form of a node that a parameter reaches, or no value if it is smooth already.
Value relax_node(Value node, const std::vector<Value>& x, bool soft_condition) {
  switch (node->op) {
  case Op::Input: return node->graph->input(node->array, node->offset, node->size);
  case Op::AsBool: return x[0];
  case Op::Not: return 1 - x[0];
  case Op::And: return x[0] * x[1];
  case Op::Or: return x[0] + x[1] * (1 - x[0]);
  case Op::All: return conjunction(x[0], node->map);
  case Op::Any: return 1 - conjunction(1 - x[0], node->map);
  case Op::Select: return soft_condition ? blend(x[0], x[1], x[2]) : Value();
  case Op::Equal:
  case Op::Less:
  case Op::LessEqual: return relax_comparison(node, x[0], x[1]);
  case Op::Sign: return mix(apply(Op::Sign, x[0]), smooth_sign(x[0]), kernel::Hardness);
  case Op::Floor: return mix(apply(Op::Floor, x[0]), x[0] - 0.5, kernel::Hardness);
  case Op::Round: return mix(apply(Op::Round, x[0]), x[0], kernel::Hardness);
  case Op::Either: return mix(x[0], x[1], kernel::Sampling);
  default: return {};
  }
}

bool is_step(Op op) {
  return op == Op::Equal || op == Op::Less || op == Op::LessEqual || op == Op::Sign || op == Op::Floor ||
         op == Op::Round || op == Op::Either;
}

} // namespace

Relaxed relax(const Program& program, NodeTable<bool> continuous, NodeTable<bool> varied) {
  NodeTable<bool> soft = reached_nodes(
      program,
      [&](Value node) {
        // Two reals are equal on a set of measure zero, so there is nothing to smooth.
        const bool real_equality =
            node->op == Op::Equal && std::max(node[0]->type, node[1]->type) == ValueKind::Real;
        return node->op != Op::Stop && node->op != Op::IsFinite && !real_equality && !continuous[node];
      },
      std::move(varied));
  Relaxed result;
  result.program = rewrite(program, [&](Value node, std::vector<Value> operands) {
    if (!soft[node]) {
      return node->op == Op::Either ? operands[0] : rebuild(node, std::move(operands));
    }
    if (is_step(node->op) && node->span.line > 0) {
      result.places.push_back(node->span);
    }
    const Value smooth = relax_node(node, operands, node->op == Op::Select && soft[node[0]]);
    return smooth ? smooth : rebuild(node, std::move(operands));
  });
  return result;
}

Program harden(const Program& program) {
  return rewrite(program, [](Value node, std::vector<Value> operands) {
    return node->op == Op::Either ? operands[0] : rebuild(node, std::move(operands));
  });
}

Program invert_divisors(const Program& program) {
  return rewrite(program, [](Value node, std::vector<Value> operands) {
    const bool constant_divisor = node->op == Op::Divide && operands[1].is_constant();
    return constant_divisor ? operands[0] * (1 / operands[1]) : rebuild(node, std::move(operands));
  });
}

} // namespace gradplan
