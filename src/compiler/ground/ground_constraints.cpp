#include "compiler/ground/ground_constraints.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Deeper alternatives count only by whether they hold.
constexpr int kDeepestBranch = 12;
constexpr double kCertain = 1e30;

} // namespace

bool Dependence::operator()(Value node) {
  // A long sum is a chain too deep for recursion.
  for (std::vector<Value> pending{node}; answers_[node] == Answer::Unknown;) {
    const Value top = pending.back();
    const bool is_cut = smoothly_ && (top->type == ValueKind::Bool || top->op == Op::Sign);
    const auto has = [&](Answer answer) {
      return std::ranges::find_if(top->operands, [&](Value x) { return answers_[x] == answer; });
    };
    if (const auto open = has(Answer::Unknown); !is_cut && open != top->operands.end()) {
      pending.push_back(*open);
      continue;
    }
    const bool is_variable = (top->is_input(Array::State) || top->is_input(Array::Action)) &&
                             (!smoothly_ || top->type == ValueKind::Real);
    answers_[top] =
        !is_cut && (is_variable || has(Answer::Yes) != top->operands.end()) ? Answer::Yes : Answer::No;
    pending.pop_back();
  }
  return answers_[node] == Answer::Yes;
}

Value ConstraintSplitter::robustness(Value condition, bool wanted, int depth) {
  const Op op = depth < kDeepestBranch ? condition->op : Op::Constant;
  if (op == Op::Not) {
    return robustness(condition[0], !wanted, depth);
  }
  if (op == Op::And || op == Op::Or) {
    return apply((op == Op::And) == wanted ? Op::Min : Op::Max, robustness(condition[0], wanted, depth + 1),
                 robustness(condition[1], wanted, depth + 1));
  }
  const bool compares = op == Op::Less || op == Op::LessEqual || op == Op::Equal;
  if (!compares || !(varies_(condition[0]) || varies_(condition[1]))) {
    return select(wanted ? condition : ~condition, kCertain, -kCertain);
  }
  const Value lead = op == Op::Equal ? -abs(condition[0] - condition[1]) : condition[1] - condition[0];
  return wanted ? lead : -lead;
}

bool ConstraintSplitter::split_logic(const Part& part) {
  const auto [guard, x, wanted] = part;
  if (x->op == Op::Not) {
    pending_.push_back({guard, x[0], !wanted});
  } else if (x->op == (wanted ? Op::And : Op::Or)) {
    pending_.insert(pending_.end(), {{guard, x[1], wanted}, {guard, x[0], wanted}});
  } else if (x->op == Op::Select && (chooses_branches_ || !varies_(x[0]))) {
    pending_.insert(pending_.end(), {{guard & ~x[0], x[2], wanted}, {guard & x[0], x[1], wanted}});
  } else if (x->op != (wanted ? Op::Or : Op::And)) {
    return false;
  } else if (chooses_branches_) {
    const Value first = less_equal(robustness(x[1], wanted), robustness(x[0], wanted));
    pending_.insert(pending_.end(), {{guard & ~first, x[1], wanted}, {guard & first, x[0], wanted}});
  } else if (varies_(x[0]) != varies_(x[1])) {
    const int known = varies_(x[0]) ? 1 : 0;
    pending_.push_back({guard & (wanted ? ~x[known] : x[known]), x[1 - known], wanted});
  } else {
    return false;
  }
  return true;
}

void ConstraintSplitter::add_order(Value guard, Value small, Value large, bool strict) {
  for (std::vector<std::pair<Value, Value>> sides{{small, large}}; !sides.empty();) {
    const auto [low, high] = sides.back();
    sides.pop_back();
    if (!varies_(low) && !varies_(high)) {
      continue;
    }
    if (varies_(low) && (low->op == Op::Abs || low->op == Op::Max)) {
      sides.insert(sides.end(), {{low->op == Op::Abs ? -low[0] : low[1], high}, {low[0], high}});
    } else if (varies_(high) && high->op == Op::Min) {
      sides.insert(sides.end(), {{low, high[1]}, {low, high[0]}});
    } else if (!low.is(-kInfinity) && !high.is(kInfinity)) {
      found_.push_back(
          {guard, strict ? less(low, high) : less_equal(low, high), high - low, false, strict, invariant_});
    }
  }
}

void ConstraintSplitter::add(const GroundConstraint& whole) {
  invariant_ = whole.invariant;
  pending_.push_back({whole.guard, whole.holds});
  while (!pending_.empty()) {
    const Part part = pending_.back();
    pending_.pop_back();
    const auto [guard, x, wanted] = part;
    if (guard.is(0) || (!chooses_branches_ && !varies_(x)) || split_logic(part)) {
      continue;
    }
    if (x->op == Op::Less || x->op == Op::LessEqual) {
      add_order(guard, x[wanted ? 0 : 1], x[wanted ? 1 : 0], (x->op == Op::Less) == wanted);
    } else if (x->op == Op::Equal && wanted && (varies_(x[0]) || varies_(x[1]))) {
      found_.push_back({guard, x, x[0] - x[1], true, false, invariant_});
    } else if (!chooses_branches_) {
      found_.push_back({.guard = guard, .holds = wanted ? x : ~x, .invariant = invariant_});
    }
  }
}

} // namespace gradplan
