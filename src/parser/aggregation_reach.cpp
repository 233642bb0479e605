#include "parser/aggregation_reach.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace gradplan {
namespace {

using syntax::Form;

/// The grammar's binary operators, from the loosest to the tightest.
enum class Precedence : std::uint8_t { Equivalence, Implication, Or, And, Comparison, Sum, Product, Operand };
/// What the context says of an expression's type.
enum class Needed : std::uint8_t { Any, Bool, Object };

Precedence precedence_of(const syntax::Expr& expr) {
  const std::string_view symbol = expr.word.text;
  if (expr.form != Form::Binary) {
    return Precedence::Operand;
  }
  if (symbol == "<=>" || symbol == "=>") {
    return symbol == "=>" ? Precedence::Implication : Precedence::Equivalence;
  }
  switch (symbol[0]) {
  case '|': return Precedence::Or;
  case '^':
  case '&': return Precedence::And;
  case '+':
  case '-': return Precedence::Sum;
  case '*':
  case '/': return Precedence::Product;
  default: return Precedence::Comparison;
  }
}

/// Whether it has no brackets, and an operator no tighter than `limit`.
bool is_open(const syntax::Expr& expr, Precedence limit) {
  return !expr.bracketed && precedence_of(expr) <= limit;
}

/// The first operand that such operators have.
syntax::Expr& leftmost(syntax::Expr& expr, Precedence limit) {
  return is_open(expr, limit) ? leftmost(expr.operands[0], limit) : expr;
}

bool is_aggregation(const syntax::Expr& expr, std::initializer_list<std::string_view> names) {
  return expr.form == Form::Aggregation && std::ranges::count(names, expr.word.text) > 0;
}

bool aggregates_numbers(const syntax::Expr& expr) {
  return is_aggregation(expr, {"sum", "prod", "avg", "min", "max", "det"});
}

/// Whether a variable occurs in it that `aggregation` binds.
bool mentions(const syntax::Expr& expr, const syntax::Expr& aggregation) {
  const auto occurs = [](const syntax::Expr& within, std::string_view name, const auto& self) -> bool {
    const auto in = [&](const syntax::Expr& part) { return self(part, name, self); };
    const auto rebinds = [&](const syntax::Binder& binder) { return binder.variable.text == name; };
    return within.word.text == name ||
           (std::ranges::none_of(within.binders, rebinds) &&
            (std::ranges::any_of(within.operands, in) || std::ranges::any_of(within.indices, in)));
  };
  return std::ranges::any_of(aggregation.binders, [&](const syntax::Binder& binder) {
    return occurs(expr, binder.variable.text, occurs);
  });
}

/// The numeric expressions from `expr` along its last operands to an aggregation that has taken in a
/// comparison. Empty if there is none, or if what follows the comparison's left side needs their variables.
std::vector<syntax::Expr*> path_to_comparison(syntax::Expr& expr) {
  std::vector<syntax::Expr*> path;
  for (syntax::Expr* at = &expr; path.empty() || !is_open(*at, Precedence::Comparison);
       at = &at->operands.back()) {
    const bool arithmetic = at->form == Form::Binary ? precedence_of(*at) > Precedence::Comparison
                                                     : at->form == Form::Unary && at->word.text != "~";
    if ((!arithmetic && !aggregates_numbers(*at)) || (at->bracketed && !path.empty())) {
      return {};
    }
    path.push_back(at);
  }
  bool compares = false;
  for (const syntax::Expr* at = &path.back()->operands.back(); is_open(*at, Precedence::Comparison);
       at = at->operands.data()) {
    if (std::ranges::any_of(path,
                            [&](const syntax::Expr* outer) { return mentions(at->operands[1], *outer); })) {
      return {};
    }
    compares = precedence_of(*at) == Precedence::Comparison;
  }
  return compares ? path : std::vector<syntax::Expr*>();
}

/// Lets the operators of its last operand that are no tighter than `limit` apply to the whole of `expr`.
void lift_operators(syntax::Expr& expr, Precedence limit) {
  if (!is_open(expr.operands.back(), limit)) {
    return;
  }
  syntax::Expr lifted = std::move(expr.operands.back());
  syntax::Expr& first = leftmost(lifted, limit);
  lifted.span = expr.span;
  lifted.bracketed = std::exchange(expr.bracketed, false);
  expr.operands.back() = std::move(first);
  first = std::move(expr);
  expr = std::move(lifted);
}

class ReachSettler {
public:
  ReachSettler(const syntax::Block& block, Diagnostics& diagnostics) : diagnostics_(diagnostics) {
    for (const syntax::Declaration& declaration : block.declarations) {
      const std::string_view range = declaration.range.text;
      const Needed other = range == "real" || range == "int" ? Needed::Any : Needed::Object;
      ranges_.emplace(declaration.name.text, range == "bool" ? Needed::Bool : other);
    }
  }

  void settle(syntax::Cpf& cpf) {
    const auto range = ranges_.find(without_prime(cpf.name.text));
    settle(cpf.body, range == ranges_.end() ? Needed::Any : range->second);
  }

  void settle(syntax::Expr& expr, Needed needed) {
    // Each round can uncover another, whose operators may be looser than those before it.
    for (bool changed = needed == Needed::Bool; changed;) {
      changed = end_before_comparison(expr);
    }
    if (needed == Needed::Object) {
      extend_discrete(expr);
    }
    // In `1 <= sum a ^ sum b <= 3`, either sum could be the one to end at the last comparison.
    const bool contested = aggregates_numbers(expr) && is_open(expr.operands[0], Precedence::And);
    if (contested && reaches_comparison(expr.operands[0])) {
      refuse(expr);
      return;
    }
    for (std::size_t i = 0; i < expr.operands.size(); ++i) {
      settle(expr.operands[i], needed_of(expr, i, needed));
    }
  }

private:
  static std::string_view without_prime(std::string_view name) { return name.substr(0, name.find('\'')); }

  static bool reaches_comparison(syntax::Expr& expr) {
    return is_open(expr, Precedence::And) ? reaches_comparison(expr.operands.back())
                                          : !expr.bracketed && !path_to_comparison(expr).empty();
  }

  [[nodiscard]] Needed needed_of(const syntax::Expr& user, std::size_t operand, Needed of_user) const {
    const std::string_view word = user.word.text;
    switch (user.form) {
    case Form::Binary: return precedence_of(user) <= Precedence::And ? Needed::Bool : Needed::Any;
    case Form::Unary: return word == "~" ? Needed::Bool : Needed::Any;
    case Form::Aggregation: return is_aggregation(user, {"forall", "exists"}) ? Needed::Bool : Needed::Any;
    case Form::If: return operand == 0 ? Needed::Bool : of_user;
    case Form::Switch: return operand == 0 ? Needed::Object : of_user;
    case Form::Labelled: return of_user;
    case Form::Name:
      if (ranges_.contains(without_prime(word))) {
        return Needed::Object;
      }
      return word == "KronDelta" || word == "DiracDelta" || word == "terminate-when" ? of_user : Needed::Any;
    default: return Needed::Any;
    }
  }

  /// Says whether it changed anything.
  bool end_before_comparison(syntax::Expr& expr) {
    if (const Precedence own = precedence_of(expr); own <= Precedence::And) {
      const bool changed = !expr.operands.back().bracketed && end_before_comparison(expr.operands.back());
      if (changed) {
        lift_operators(expr, own);
      }
      return changed;
    }
    const std::vector<syntax::Expr*> path = path_to_comparison(expr);
    const auto outermost =
        std::ranges::find_if(path, [](const syntax::Expr* at) { return aggregates_numbers(*at); });
    if (outermost == path.end()) {
      return false;
    }
    const syntax::Word name = (*outermost)->word;
    for (std::size_t i = path.size(); i-- > 0;) {
      if (aggregates_numbers(*path[i]) && could_end_sooner(*path[i])) {
        refuse(*path[i]);
      }
      lift_operators(*path[i], Precedence::Comparison);
    }
    const std::string head = std::string(name.text) + "_{...}";
    diagnostics_.warn(name.span, "warning: a bool is needed here, so this " + head +
                                     " is read as ending before the comparison; other simulators need (" +
                                     head + " ...) in brackets");
    return true;
  }

  /// Whether the comparison's left side ends in a term without the aggregation's variables, which may or may
  /// not be meant to count once for each of their values. A factor of a sum gives the same either way.
  static bool could_end_sooner(syntax::Expr& aggregation) {
    const syntax::Expr& body = leftmost(aggregation.operands[0], Precedence::Comparison);
    const bool linear = is_aggregation(aggregation, {"sum", "avg"});
    const syntax::Expr* last = &body;
    while (is_open(*last, Precedence::Product)) {
      if ((!linear || is_open(*last, Precedence::Sum)) && !mentions(last->operands[1], aggregation)) {
        return true;
      }
      last = &last->operands[1];
    }
    return false;
  }

  void refuse(const syntax::Expr& aggregation) {
    const std::string head = std::string(aggregation.word.text) + "_{...}";
    diagnostics_.error(aggregation.word.span,
                       "this " + head +
                           " reaches as far right as it can, and so takes in a comparison; write (" + head +
                           " ...) to say where it ends");
  }

  /// The grammar ends a `Discrete_` before a comparison, so that its value can be compared.
  static void extend_discrete(syntax::Expr& expr) {
    if (precedence_of(expr) > Precedence::Comparison) {
      return;
    }
    syntax::Expr& first = leftmost(expr.operands[0], Precedence::Comparison);
    if (!first.bracketed && is_aggregation(first, {"Discrete", "UnnormDiscrete"})) {
      syntax::Expr draw = std::move(first);
      first = std::move(draw.operands[0]);
      draw.span = expr.span;
      draw.operands[0] = std::move(expr);
      expr = std::move(draw);
    }
  }

  Diagnostics& diagnostics_;
  std::unordered_map<std::string_view, Needed> ranges_;
};

} // namespace

void settle_aggregation_reach(syntax::Block& block, Diagnostics& diagnostics) {
  ReachSettler settler(block, diagnostics);
  for (syntax::Cpf& cpf : block.cpfs) {
    settler.settle(cpf);
  }
  if (block.reward) {
    settler.settle(*block.reward, Needed::Any);
  }
  for (std::vector<syntax::Expr>* conditions :
       {&block.preconditions, &block.invariants, &block.state_action_constraints, &block.terminations}) {
    for (syntax::Expr& condition : *conditions) {
      settler.settle(condition, Needed::Bool);
    }
  }
  if (block.horizon) {
    settler.settle(*block.horizon, Needed::Bool);
  }
}

} // namespace gradplan
