#include "compiler/constraints/constraints.hpp"

#include "compiler/passes/dataflow.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// What a projection may miss by in f32, relative to the values compared.
constexpr double kProjectionTolerance = 2e-5;
/// How far inside a strict bound a real action stays.
constexpr double kStrictGap = 1e-6;

struct Requirement {
  Atom atom;
  bool invariant = false;
  std::optional<Affine> form;
};

bool reads_noise(Value value) {
  return reads(value, Array::Uniform) || reads(value, Array::Normal);
}

bool is_bound(const Requirement& requirement) {
  return requirement.form && requirement.form->terms.size() == 1 &&
         requirement.form->terms[0].to_row->is_injective();
}

bool is_fixed(const Requirement& requirement) {
  return requirement.atom.guard.is_constant() && requirement.form->constant.is_constant() &&
         requirement.form->terms[0].coefficient.is_constant();
}

/// One side of a bound on a number. `otherwise` stands in where the guard does not hold.
Value limit_of(const Requirement& requirement, bool upper, Value otherwise) {
  const AffineTerm& term = requirement.form->terms[0];
  const Value applies = upper ? less(term.coefficient, 0) : less(0, term.coefficient);
  if (applies.is(0)) {
    return upper ? kInfinity : -kInfinity;
  }
  Value limit = -gather(requirement.form->constant, term.to_row) / term.coefficient;
  if (requirement.atom.strict) {
    limit = limit + (upper ? -kStrictGap : kStrictGap) * (1 + abs(limit));
  }
  if (term.action->type == ValueKind::Int) {
    const Value whole = upper ? apply(Op::Floor, stop(limit) + 1e-9) : -apply(Op::Floor, 1e-9 - stop(limit));
    limit = through(whole, limit);
  }
  // A relaxed guard blends the two, which an infinite side would not survive.
  const Value fallback = gather(otherwise, term.to_action);
  const Value guard = gather(requirement.atom.guard, term.to_row);
  const Value active = fallback->risky ? less(0.5, stop(guard)) : guard;
  const Value chosen = select(active, select(less(0.5, stop(applies)), limit, fallback), fallback);
  return reduce(upper ? Op::Minimum : Op::Maximum, chosen, term.to_action);
}

Interval tightened(const Interval& interval, const Interval& box, const Requirement& requirement) {
  const AffineTerm& term = requirement.form->terms[0];
  if (term.action->type != ValueKind::Bool) {
    return {max(interval.lower, limit_of(requirement, false, box.lower)),
            min(interval.upper, limit_of(requirement, true, box.upper))};
  }
  const auto breaks = [&](Value margin) {
    const Value negative = requirement.atom.strict ? less_equal(margin, 0) : less(margin, 0);
    return reduce(Op::Any, gather(requirement.atom.guard, term.to_row) & negative, term.to_action);
  };
  const Value unset = gather(requirement.form->constant, term.to_row);
  return {interval.lower | breaks(unset), interval.upper & ~breaks(unset + term.coefficient)};
}

/// The bounds from invariants (`preferred`), clamped to those from preconditions (`required`), which win.
Interval inside(const Interval& preferred, const Interval& required) {
  if (required.lower->type == ValueKind::Bool) {
    return {required.lower | (preferred.lower & required.upper),
            required.upper & (preferred.upper | required.lower)};
  }
  const Value lower = preferred.lower.is(-kInfinity)
                          ? required.lower
                          : min(max(preferred.lower, required.lower), required.upper);
  return {lower, preferred.upper.is(kInfinity) ? required.upper
                                               : max(min(preferred.upper, required.upper), required.lower)};
}

Bounds bounds_of(Value action, const std::vector<Requirement>& atoms, Constraints& constraints) {
  const bool flag = action->type == ValueKind::Bool;
  const Interval open{action->graph->literal(flag ? 0 : -kInfinity, action->size, action->type),
                      action->graph->literal(flag ? 1 : kInfinity, action->size, action->type)};
  std::vector<const Requirement*> own;
  for (const Requirement& requirement : atoms) {
    if (is_bound(requirement) && requirement.form->terms[0].action == action) {
      own.push_back(&requirement);
    }
  }
  Interval box = open;
  for (const Requirement* requirement : own) {
    box = !requirement->invariant && is_fixed(*requirement) ? tightened(box, open, *requirement) : box;
    for (int row = 0; row < action->size && !constraints.contradiction; ++row) {
      if (box.lower->value(row) > box.upper->value(row)) {
        constraints.contradiction = {requirement->atom.span, action->offset + row};
      }
    }
  }
  Interval required = box;
  Interval preferred = open;
  for (const Requirement* requirement : own) {
    if (requirement->invariant || !is_fixed(*requirement)) {
      Interval& interval = requirement->invariant ? preferred : required;
      interval = tightened(interval, box, *requirement);
    }
  }
  return {box, inside(preferred, required)};
}

bool is_coupling(const Requirement& requirement, const Dynamics& dynamics) {
  if (!requirement.form || requirement.form->terms.empty() || requirement.invariant) {
    return false;
  }
  std::vector<char> used(dynamics.action_encoding.size());
  std::size_t flags = 0;
  bool rises = false;
  bool falls = false;
  for (const AffineTerm& term : requirement.form->terms) {
    const auto field =
        std::ranges::find(dynamics.action_encoding.fields(), term.action->offset, &Field::offset);
    if (!term.coefficient.is_constant() || field->kind == ValueKind::Object) {
      return false;
    }
    for (const int slot : term.to_action->targets()) {
      if (used[term.action->offset + slot]++ != 0) {
        return false;
      }
    }
    flags += field->kind == ValueKind::Bool ? 1 : 0;
    rises |= !less(0, term.coefficient).is(0);
    falls |= !less(term.coefficient, 0).is(0);
  }
  // With mixed signs, projecting could set a flag and so break a constraint that was already met.
  return flags == 0 || (flags == requirement.form->terms.size() && rises != falls);
}

Check check_of(const Requirement& requirement, bool projected) {
  const Atom& atom = requirement.atom;
  const bool rounds = projected && atom.margin->type == ValueKind::Real;
  const Value fails = rounds ? less(atom.margin, -kProjectionTolerance * (1 + atom.scale)) : ~atom.holds;
  return {select(atom.guard, atom.margin, 0),
          atom.guard & fails,
          atom.scale,
          requirement.invariant,
          projected,
          atom.span};
}

/// Keeps the rows that an action can reach: no plan can change the others.
void keep_reachable(std::vector<Check>& checks, const Dynamics& dynamics) {
  Program program{dynamics.states, {}};
  for (const Check& check : checks) {
    program.outputs.push_back({Array::Result, 0, check.broken});
  }
  NodeTable<RowMask> reached = reached_rows(drop_unused_states(program), Array::Action);
  for (Check& check : checks) {
    const MapPtr rows = listed_map(set_rows(reached[check.broken]), check.broken->size);
    for (Value* part : {&check.margin, &check.broken, &check.scale}) {
      *part = gather(*part, rows);
    }
  }
  std::erase_if(checks, [](const Check& check) { return check.broken->size == 0; });
}

std::vector<Requirement> collect_requirements(const Dynamics& dynamics, bool with_invariants) {
  std::vector<Requirement> atoms;
  for (const bool invariant : {false, true}) {
    for (const Condition& condition : invariant ? dynamics.invariants : dynamics.preconditions) {
      for (const Atom& atom :
           invariant && !with_invariants ? std::vector<Atom>() : split_into_atoms(condition)) {
        // An action is chosen before the step's noise is drawn.
        const bool foreseeable = !reads_noise(atom.margin) && !reads_noise(atom.guard);
        atoms.push_back({atom, invariant, foreseeable ? as_affine(atom.margin) : std::nullopt});
      }
    }
  }
  return atoms;
}

} // namespace

Constraints analyse_constraints(const Dynamics& dynamics, bool with_invariants) {
  const std::vector<Requirement> atoms = collect_requirements(dynamics, with_invariants);
  Constraints constraints;
  for (const Value action : dynamics.actions) {
    constraints.bounds.push_back(bounds_of(action, atoms, constraints));
  }
  for (const Requirement& requirement : atoms) {
    constraints.has_equalities |= requirement.atom.is_equality && !requirement.invariant;
    const bool bound = is_bound(requirement);
    const bool coupling = !bound && is_coupling(requirement, dynamics);
    if (coupling) {
      Affine form = requirement.form.value_or(Affine());
      form.constant =
          requirement.atom.strict ? form.constant - kStrictGap * (1 + abs(form.constant)) : form.constant;
      constraints.couplings.push_back({form, requirement.atom.guard});
    }
    if (!bound || requirement.invariant || !is_fixed(requirement)) {
      constraints.checks.push_back(check_of(requirement, bound || coupling));
    }
  }
  keep_reachable(constraints.checks, dynamics);
  return constraints;
}

} // namespace gradplan
