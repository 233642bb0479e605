#include "compiler/constraints/atoms.hpp"

#include <algorithm>

namespace gradplan {
namespace {

bool is_order(Value x) {
  return x->op == Op::Less || x->op == Op::LessEqual;
}

bool compares_reals(Value condition) {
  if (is_order(condition) || condition->op == Op::Equal) {
    return std::max(condition[0]->type, condition[1]->type) == ValueKind::Real;
  }
  return condition->type == ValueKind::Bool && std::ranges::any_of(condition->operands, compares_reals);
}

/// How far a condition is from taking the wanted value: distances for reals, and 0 or -1 for logic.
Value robustness(Value x, bool wanted) {
  if (compares_reals(x)) {
    const bool all = (x->op == Op::And || x->op == Op::All) == wanted;
    switch (x->op) {
    case Op::Not: return robustness(x[0], !wanted);
    case Op::Less:
    case Op::LessEqual: return wanted ? x[1] - x[0] : x[0] - x[1];
    case Op::Equal: return wanted ? -abs(x[0] - x[1]) : abs(x[0] - x[1]);
    case Op::And:
    case Op::Or: return apply(all ? Op::Min : Op::Max, robustness(x[0], wanted), robustness(x[1], wanted));
    case Op::Gather: return gather(robustness(x[0], wanted), x->map);
    case Op::All:
    case Op::Any:
      return min(max(reduce(all ? Op::Minimum : Op::Maximum, robustness(x[0], wanted), x->map), -1e30), 1e30);
    default: break;
    }
  }
  return wanted ? x - 1 : -x;
}

/// How many literals of a clause take the wanted value.
Value count_literals(Value x, bool wanted) {
  if (x->op == Op::Not) {
    return count_literals(x[0], !wanted);
  }
  if (x->op == (wanted ? Op::Or : Op::And)) {
    return count_literals(x[0], wanted) + count_literals(x[1], wanted);
  }
  if (x->op == (wanted ? Op::Any : Op::All)) {
    return sum(count_literals(x[0], wanted), x->map);
  }
  return wanted ? x : 1 - x;
}

class Splitter {
public:
  explicit Splitter(Span span) : span_(span) {}

  void require(Value guard, Value x, bool wanted) {
    if (guard.is(0) || x.is(wanted ? 1 : 0) || split_logic(guard, x, wanted)) {
      return;
    }
    if (is_order(x)) {
      require_order(guard, x[wanted ? 0 : 1], x[wanted ? 1 : 0], (x->op == Op::Less) == wanted);
    } else if (x->op == Op::Equal && wanted) {
      const std::size_t first = atoms.size();
      require_order(guard, x[0], x[1], false);
      require_order(guard, x[1], x[0], false);
      for (Atom& atom : std::span(atoms).subspan(first)) {
        atom.is_equality = compares_reals(x);
      }
    } else {
      const Value margin = compares_reals(x) ? robustness(x, wanted) : count_literals(x, wanted) - 1;
      atoms.push_back({guard, margin, x->graph->literal(0, x->size), wanted ? x : ~x, false, span_});
    }
  }

  std::vector<Atom> atoms;

private:
  bool split_logic(Value guard, Value x, bool wanted) {
    const auto fixed = [&](int i) { return !reads(x[i], Array::Action); };
    if (x->op == Op::Not) {
      require(guard, x[0], !wanted);
    } else if (x->op == (wanted ? Op::And : Op::Or)) {
      require(guard, x[0], wanted);
      require(guard, x[1], wanted);
    } else if (x->op == (wanted ? Op::Or : Op::And) && fixed(0) != fixed(1)) {
      const int known = fixed(0) ? 0 : 1;
      require(guard & (wanted ? ~x[known] : x[known]), x[1 - known], wanted);
    } else if (x->op == (wanted ? Op::All : Op::Any)) {
      require(gather(guard, x->map), x[0], wanted);
    } else if (x->op == Op::Gather && x[0]->op != Op::Input) {
      require(reduce(Op::Any, guard, x->map), x[0], wanted);
    } else if (x->op == Op::Select && fixed(0)) {
      require(guard & x[0], x[1], wanted);
      require(guard & ~x[0], x[2], wanted);
    } else {
      return false;
    }
    return true;
  }

  void require_order(Value guard, Value small, Value large, bool strict) {
    const auto splits = [](Value side, Op op) { return side->op == op && reads(side, Array::Action); };
    if (splits(small, Op::Abs) || splits(small, Op::Max)) {
      require_order(guard, small[0], large, strict);
      require_order(guard, small->op == Op::Abs ? -small[0] : small[1], large, strict);
    } else if (splits(large, Op::Min)) {
      require_order(guard, small, large[0], strict);
      require_order(guard, small, large[1], strict);
    } else if (const Value holds = strict ? less(small, large) : less_equal(small, large); !holds.is(1)) {
      const bool whole = strict && std::max(small->type, large->type) != ValueKind::Real;
      const Value margin = whole ? large - small - 1 : large - small;
      atoms.push_back({guard, margin, abs(small) + abs(large), holds, strict && !whole, span_});
    }
  }

  Span span_;
};

} // namespace

std::vector<Atom> split_into_atoms(const Condition& condition) {
  Graph& graph = *condition.holds->graph;
  graph.span = condition.span;
  Splitter splitter(condition.span);
  splitter.require(graph.literal(1, 1, ValueKind::Bool), condition.holds, true);
  return splitter.atoms;
}

} // namespace gradplan
