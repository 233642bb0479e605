#include "solver/cost_terms.hpp"

#include <map>

namespace gradplan {
namespace {

/// Sums of factors by a node's id, with a node's users before it.
using Factors = std::map<int, CostTerm, std::greater<>>;

void add_term(Factors& factors, Value factor, Value value) {
  const auto [entry, is_new] = factors.try_emplace(value->id, CostTerm{factor, value});
  entry->second.factor = is_new ? factor : entry->second.factor + factor;
}

class CostSplitter {
public:
  CostSplitter(Value cost, Dependence& varies)
      : varies_(varies), terms_{cost->graph->literal(0), {}, {}, {}} {
    add(cost->graph->literal(1), cost);
  }

  CostTerms split() {
    while (!pending_.empty()) {
      const CostTerm term = pending_.begin()->second;
      pending_.erase(pending_.begin());
      if (!term.factor.is(0) && !split_linear(term) && !split_kink(term)) {
        terms_.smooth.push_back(term);
      }
    }
    // Kinks at the same place add up, and often only their sum is convex.
    for (const auto& [id, hinge] : hinges_) {
      if (const Value convex = max(hinge.factor, 0.0); !convex.is(0)) {
        terms_.hinges.push_back({convex, hinge.value});
      }
      if (const Value concave = min(hinge.factor, 0.0); !concave.is(0)) {
        (concave.is_constant() ? terms_.smooth : terms_.concave).push_back({concave, max(hinge.value, 0.0)});
      }
    }
    return terms_;
  }

private:
  void add(Value factor, Value value) {
    if (varies_(value)) {
      add_term(pending_, factor, value);
    } else {
      terms_.constant = terms_.constant + guarded(factor, value);
    }
  }

  bool split_linear(const CostTerm& term) {
    const auto [factor, x] = term;
    const bool is_product = x->op == Op::Multiply || x->op == Op::Gate;
    if (x->op == Op::Add || x->op == Op::Subtract) {
      add(factor, x[0]);
      add(x->op == Op::Add ? factor : -factor, x[1]);
    } else if (x->op == Op::Negate) {
      add(-factor, x[0]);
    } else if (is_product && !(varies_(x[0]) && varies_(x[1]))) {
      const int known = varies_(x[0]) ? 1 : 0;
      add(guarded(factor, x[known]), x[1 - known]);
    } else if (x->op == Op::Divide && !varies_(x[1])) {
      add(guarded(factor, 1 / x[1]), x[0]);
    } else if (x->op == Op::Select) {
      add(select(x[0], factor, 0.0), x[1]);
      add(select(x[0], 0.0, factor), x[2]);
    } else {
      return false;
    }
    return true;
  }

  void add_hinge(Value factor, Value value) {
    if (value->op == Op::Negate) {
      add(-factor, value[0]);
      value = value[0];
    }
    add_term(hinges_, factor, value);
  }

  bool split_kink(const CostTerm& term) {
    const auto [factor, x] = term;
    if (x->op == Op::Abs) {
      add(-factor, x[0]);
      add_hinge(2 * factor, x[0]);
    } else if (x->op == Op::Max || x->op == Op::Min) {
      const int base = varies_(x[0]) ? 1 : 0;
      add(factor, x[base]);
      x->op == Op::Max ? add_hinge(factor, x[1 - base] - x[base]) : add_hinge(-factor, x[base] - x[1 - base]);
    } else {
      return false;
    }
    return true;
  }

  Dependence& varies_;
  CostTerms terms_;
  Factors pending_;
  Factors hinges_;
};

} // namespace

CostTerms split_cost(Value cost, Dependence& varies) {
  return CostSplitter(cost, varies).split();
}

} // namespace gradplan
