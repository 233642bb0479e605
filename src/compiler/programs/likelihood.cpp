#include "compiler/programs/likelihood.hpp"

#include "compiler/passes/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gradplan {
namespace {

/// Reals count as equal within this share of their size, which f32 can tell.
constexpr double kResolution = 1e-6;
/// Longer chains of operations around a draw are sampled.
constexpr int kDeepestInversion = 200;

Value log_of(Value x) {
  return apply(Op::Ln, x);
}

Value log_factorial(Value n) {
  return apply(Op::LnGamma, n + 1);
}

/// `count * ln(x)`, and zero where the count is.
Value log_power(Value x, Value count) {
  return select(equal(count, 0), 0, count * log_of(x));
}

Value where_possible(Value possible, Value log) {
  return select(possible, log, -kInfinity);
}

/// The density of a value that is certain. Among reals it stands for an infinite one.
Value point_mass(Value x, Value certain, ValueKind type) {
  return where_possible(less_equal(abs(x - certain), 10 * kResolution),
                        type == ValueKind::Real ? -std::log(kResolution) : 0.0);
}

/// Integrates out the draws that nothing else reads, which makes the rows independent given all the others.
class DrawIntegrator {
public:
  explicit DrawIntegrator(const std::vector<Value>& roots) {
    for (const Value node : ancestors(roots)) {
      for (const Value operand : node->operands) {
        ++readers_[operand];
      }
    }
    for (const Value root : roots) {
      ++readers_[root];
    }
  }

  bool is_own(Value node) { return readers_[node] == 1; }

  /// That each row of a bool is true.
  Value chance(Value node, int depth = 0) {
    if (!is_own(node) || node->type != ValueKind::Bool || depth > kDeepestInversion) {
      return node;
    }
    if (node->op == Op::Either || (is_bernoulli(node) && is_own(node[0]))) {
      return min(max(node[1], 0), 1);
    }
    const auto of = [&](int operand) { return chance(node[operand], depth + 1); };
    switch (node->op) {
    case Op::Not: return 1 - of(0);
    case Op::And: return of(0) * of(1);
    case Op::Or: return 1 - (1 - of(0)) * (1 - of(1));
    case Op::Select: {
      const Value condition = of(0);
      return condition * of(1) + (1 - condition) * of(2);
    }
    default: return node;
    }
  }

  /// The logarithm of each row's density at `x`, or of its probability for a count. No value if unknown.
  Value density(Value node, Value x, int depth = 0) {
    const auto of = [&](int operand, Value at) {
      return is_own(node[operand]) && depth < kDeepestInversion ? density(node[operand], at, depth + 1)
                                                                : Value();
    };
    switch (node->op) {
    case Op::Either: return of(0, x);
    case Op::Negate: return of(0, -x);
    case Op::Add:
    case Op::Subtract: {
      const bool adds = node->op == Op::Add;
      const Value second = of(1, adds ? x - node[0] : node[0] - x);
      return second ? second : of(0, adds ? x - node[1] : x + node[1]);
    }
    case Op::Select: {
      const auto branch = [&](int operand) {
        if (node[operand].is_constant()) {
          return point_mass(x, node[operand], node->type);
        }
        return node[operand]->type == node->type ? of(operand, x) : Value();
      };
      const Value first = node[1].is_constant() && node[2].is_constant() ? Value() : branch(1);
      const Value second = first ? branch(2) : first;
      return second ? select(node[0], first, second) : Value();
    }
    default: break;
    }
    if (const Value known = drawn_density(node, x)) {
      return known;
    }
    for (int operand = 0; operand < std::ssize(node->operands); ++operand) {
      const auto [inverse, slope] = invert(node, operand, x);
      if (const Value inner =
              inverse && node[operand]->type == ValueKind::Real ? of(operand, inverse) : Value()) {
        const Value log = inner + log_of(abs(slope));
        return node->op == Op::Multiply
                   ? select(equal(node[1 - operand], 0), point_mass(x, 0.0, node->type), log)
                   : log;
      }
    }
    return {};
  }

private:
  Value drawn_density(Value node, Value x) {
    if (node->is_input(Array::Normal)) {
      return -0.5 * x * x - 0.5 * std::log(2 * std::numbers::pi);
    }
    if (node->is_input(Array::Uniform)) {
      return where_possible(less_equal(0, x) & less_equal(x, 1), 0.0);
    }
    if (node->operands.empty() || !is_own(node->operands.back())) {
      return {};
    }
    const Value is_count = less_equal(0, x) & equal(apply(Op::Floor, x), x);
    switch (node->op) {
    case Op::GammaDraw:
      return where_possible(less(0, x), (node[0] - 1) * log_of(x) - x - apply(Op::LnGamma, node[0]));
    case Op::PoissonDraw: return where_possible(is_count, log_power(node[0], x) - node[0] - log_factorial(x));
    case Op::BinomialDraw: {
      const Value rest = node[0] - x;
      return where_possible(is_count & less_equal(0, rest), log_factorial(node[0]) - log_factorial(x) -
                                                                log_factorial(rest) + log_power(node[1], x) +
                                                                log_power(1 - node[1], rest));
    }
    default: return {};
    }
  }

  /// The operand for which a node is `x`, and its derivative by `x`.
  static std::pair<Value, Value> invert(Value node, int operand, Value x) {
    switch (node->op) {
    case Op::Multiply: return {x / node[1 - operand], 1 / node[1 - operand]};
    case Op::Divide:
      return operand == 0 ? std::pair(x * node[1], node[1]) : std::pair(node[0] / x, node[0] / (x * x));
    case Op::Exp: return {log_of(x), 1 / x};
    case Op::Ln: return {apply(Op::Exp, x), apply(Op::Exp, x)};
    default: return {};
    }
  }

  NodeTable<int> readers_;
};

} // namespace

Likelihood derive_likelihood(const Dynamics& dynamics, const std::vector<Carried>& states, int offset) {
  Graph& graph = *dynamics.reward->graph;
  std::vector<Value> roots = map_to_vector(states, &Carried::next);
  roots.insert(roots.end(), dynamics.observations.begin(), dynamics.observations.end());
  DrawIntegrator integrator(roots);
  Value log = graph.literal(0);
  Value misses = log + dynamics.terminal;
  Value distance = log;
  NodeTable<Value> observed;
  const auto add = [&](Value logs) {
    const Value is_possible = apply(Op::IsFinite, logs);
    log = log + reduce(Op::Sum, select(is_possible, logs, 0));
    misses = misses + reduce(Op::Sum, ~is_possible);
  };
  for (std::size_t i = 0; i < dynamics.observations.size(); ++i) {
    const Field& field = dynamics.observation_encoding.fields()[i];
    const Value node = dynamics.observations[i];
    const Value seen = graph.input(Array::Parameter, offset + field.offset, field.size(), field.slot_kind());
    const bool is_state = std::ranges::find(states, node, &Carried::next) != states.end() && !observed[node];
    if (field.slot_kind() == ValueKind::Bool) {
      const Value chance = 1.0 * integrator.chance(node);
      add(log_of(field.kind == ValueKind::Bool
                     ? select(seen, chance, 1 - chance)
                     : sum(select(seen, chance, 0), row_map(field.count, field.width))));
    } else if (const Value density =
                   is_state || integrator.is_own(node) ? integrator.density(node, seen) : Value()) {
      add(density);
      observed[node] = is_state ? seen : Value();
    } else if (field.kind == ValueKind::Int) {
      misses = misses + reduce(Op::Sum, ~equal(node, seen));
    } else {
      distance = distance + reduce(Op::Sum, log_of(abs(node - seen) + kResolution * (1 + abs(seen))));
    }
  }
  const Program whole = substitute(
      {states, {{Array::Result, 0, log}, {Array::Result, 0, misses}, {Array::Result, 0, distance}}},
      observed);
  return {whole.outputs[0].value, whole.outputs[1].value, whole.outputs[2].value, whole.states};
}

} // namespace gradplan
