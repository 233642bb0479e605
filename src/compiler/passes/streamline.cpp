#include "compiler/passes/streamline.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// `factor * rest`, perhaps negated. Either may be missing, but not both.
struct Scaled {
  Value factor;
  Value rest;
  bool negated = false;

  [[nodiscard]] Value magnitude() const { return product(factor, rest); }
  [[nodiscard]] Value value() const {
    if (!negated) {
      return magnitude();
    }
    return factor ? product(-factor, rest) : -rest;
  }

  static Value product(Value a, Value b) {
    if (a && b) {
      return a * b;
    }
    return a ? a : b;
  }
};

bool is_same_in_all_rows(Value x) {
  return x.is_constant() ? x->values.size() == 1 : x->op == Op::Gather && x[0]->size == 1;
}

class FactorMerger {
public:
  FactorMerger(const Program& backward, const Program& step) {
    for (const Value node : step.nodes()) {
      kept_[node] = true;
    }
    for (const Value root : backward.roots()) {
      ++uses_[root];
    }
    for (const Value node : backward.nodes()) {
      const bool settled = std::ranges::all_of(node->operands, [&](Value x) { return is_factor_[x]; });
      is_factor_[node] = settled && !node->risky && (node->op != Op::Input || node->is_input(Array::Setting));
      for (const Value operand : node->operands) {
        ++uses_[operand];
      }
    }
  }

  Value replace(Value node, std::vector<Value> operands) {
    Scaled scaled = kept_[node] || is_factor_[node] || node->type != ValueKind::Real ? Scaled() : split(node);
    if (!scaled.rest) {
      const Value whole = rebuild(node, std::move(operands));
      scaled = is_factor_[node] ? Scaled{whole, {}} : Scaled{{}, whole};
    }
    const Value result = scaled.value();
    // Each use would multiply again.
    parts_[node] = uses_[node] > 1 && scaled.factor && scaled.rest ? Scaled{{}, result} : scaled;
    return result;
  }

private:
  Scaled split(Value node) {
    if (node->operands.empty()) {
      return {};
    }
    const Scaled a = parts_[node[0]];
    const Scaled b = parts_[node->operands.back()];
    switch (node->op) {
    case Op::Negate: return {a.factor, a.rest, !a.negated};
    case Op::Multiply:
      return {Scaled::product(a.factor, b.factor), Scaled::product(a.rest, b.rest), a.negated != b.negated};
    case Op::Gate: return gated(a, b);
    case Op::Add: return added(a, b);
    case Op::Subtract: return added(a, {b.factor, b.rest, !b.negated});
    case Op::Sum: return summed(a, node->map);
    default: return {};
    }
  }

  /// A factor that may be zero must stay in the gate.
  static Scaled gated(const Scaled& a, const Scaled& b) {
    if (!b.rest) {
      return {};
    }
    const bool passes = a.factor && a.rest && a.factor->sign == KnownSign::Positive;
    return {Scaled::product(passes ? a.factor : Value(), b.factor),
            guarded(passes ? a.rest : a.magnitude(), b.rest), a.negated != b.negated};
  }

  static Scaled added(const Scaled& a, const Scaled& b) {
    const bool common = a.factor == b.factor && a.rest && b.rest;
    const Value x = common ? a.rest : a.magnitude();
    const Value y = common ? b.rest : b.magnitude();
    const Value factor = common ? a.factor : Value();
    if (a.negated == b.negated) {
      return {factor, x + y, a.negated};
    }
    return {factor, a.negated ? y - x : x - y};
  }

  static Scaled summed(const Scaled& terms, const MapPtr& map) {
    if (terms.factor && terms.rest && is_same_in_all_rows(terms.factor)) {
      const Value one = gather(terms.factor, strided_map({}, 0, map->from));
      return {gather(one, collapse_map(map->to)), sum(terms.rest, map), terms.negated};
    }
    return {{}, sum(terms.magnitude(), map), terms.negated};
  }

  NodeTable<bool> kept_;
  NodeTable<bool> is_factor_;
  NodeTable<int> uses_;
  NodeTable<Scaled> parts_;
};

} // namespace

Program drop_surrogates(const Program& program) {
  return rewrite(program, [](Value node, std::vector<Value> x) {
    if (node->op == Op::Through) {
      return x[0];
    }
    const bool twice = node->op == Op::Subtract && x[0].is(1) && x[1]->op == Op::Subtract && x[1][0].is(1);
    return twice ? x[1][1] : rebuild(node, std::move(x));
  });
}

Program merge_factors(const Program& backward, const Program& step) {
  FactorMerger merger(backward, step);
  return rewrite(backward,
                 [&](Value node, std::vector<Value> x) { return merger.replace(node, std::move(x)); });
}

} // namespace gradplan
