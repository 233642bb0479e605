#include "parser/precedence.hpp"

#include "parser/limits.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace gradplan::syntax {
namespace {

/// Runs up to this long keep their left-to-right order of rounding.
constexpr std::size_t longest_unbalanced_run = 32;

/// `Discrete_{..}(p)` ends with its parentheses; other aggregations, and `else`, reach to the right.
Level prefix_level(const Expr& prefix) {
  return prefix.form == Form::Unary || prefix.word.text.ends_with("Discrete") ? Level::Unary
                                                                              : Level::Reaching;
}

/// An operand of a run, with the operator before it. The first has none.
struct Term {
  Word symbol;
  Expr expr;
};

/// A prefix that awaits its operand, or a run of operators of one level that awaits its last term.
struct Pending {
  Level level = Level::Reaching;
  Expr* prefix = nullptr;
  std::vector<Term> terms;
};

/// Operator-precedence parsing with an explicit stack, since the input may be any length.
class Shaper {
public:
  explicit Shaper(const Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Expr run(std::vector<Piece>& pieces) {
    for (Piece& piece : pieces) {
      switch (piece.role) {
      case Piece::Role::Atom: current_ = std::move(piece.expr); break;
      case Piece::Role::Infix: extend_run(piece.expr.word); break;
      case Piece::Role::Prefix:
        stack_.push_back({.level = prefix_level(piece.expr), .prefix = &piece.expr, .terms = {}});
        break;
      }
    }
    while (!stack_.empty()) {
      reduce();
    }
    return std::move(current_);
  }

private:
  void extend_run(const Word& symbol) {
    const Level level = infix_level(symbol.text);
    while (!stack_.empty() && stack_.back().level > level) {
      reduce();
    }
    if (stack_.empty() || stack_.back().level != level) {
      stack_.push_back({.level = level, .prefix = nullptr, .terms = std::vector<Term>(1)});
    }
    std::vector<Term>& terms = stack_.back().terms;
    terms.back().expr = std::exchange(current_, {});
    terms.push_back({.symbol = symbol, .expr = {}});
  }

  void reduce() {
    Pending& top = stack_.back();
    if (top.prefix != nullptr) {
      top.prefix->span = join(top.prefix->span, current_.span);
      top.prefix->operands.push_back(std::move(current_));
      measure(*top.prefix, diagnostics_);
      current_ = std::move(*top.prefix);
    } else {
      top.terms.back().expr = std::move(current_);
      current_ = can_balance(top) ? balance(top.terms) : fold_left(top.terms);
    }
    stack_.pop_back();
  }

  static bool can_balance(const Pending& run) {
    if (run.terms.size() <= longest_unbalanced_run) {
      return false;
    }
    if (run.level == Level::Product) {
      return std::ranges::none_of(run.terms, [](const Term& term) { return term.symbol.text == "/"; });
    }
    return run.level == Level::Or || run.level == Level::And || run.level == Level::Sum;
  }

  Expr fold_left(std::span<Term> terms) {
    Expr result = std::move(terms[0].expr);
    for (Term& term : terms.subspan(1)) {
      result = binary(term.symbol, std::move(result), std::move(term.expr));
    }
    return result;
  }

  /// Signs are relative to the first term's: `.. - a + b` becomes `.. - (a - b)`.
  Expr balance(std::span<Term> terms) {
    if (terms.size() == 1) {
      return std::move(terms[0].expr);
    }
    const std::size_t half = terms.size() / 2;
    Word symbol = terms[half].symbol;
    if (terms[0].symbol.text == "-") {
      symbol.text = symbol.text == "-" ? "+" : "-";
    }
    return binary(symbol, balance(terms.first(half)), balance(terms.subspan(half)));
  }

  Expr binary(const Word& symbol, Expr left, Expr right) {
    Expr result;
    result.form = Form::Binary;
    result.word = symbol;
    result.span = join(left.span, right.span);
    result.operands.reserve(2);
    result.operands.push_back(std::move(left));
    result.operands.push_back(std::move(right));
    measure(result, diagnostics_);
    return result;
  }

  const Diagnostics& diagnostics_;
  std::vector<Pending> stack_;
  Expr current_;
};

} // namespace

Level infix_level(std::string_view symbol) {
  static constexpr auto levels = std::to_array<std::pair<std::string_view, Level>>({
      {"*", Level::Product},
      {"/", Level::Product},
      {"+", Level::Sum},
      {"-", Level::Sum},
      {"==", Level::Comparison},
      {"~=", Level::Comparison},
      {"<", Level::Comparison},
      {"<=", Level::Comparison},
      {">", Level::Comparison},
      {">=", Level::Comparison},
      {"^", Level::And},
      {"&", Level::And},
      {"|", Level::Or},
      {"=>", Level::Implication},
      {"<=>", Level::Equivalence},
  });
  const auto* const found = std::ranges::find(levels, symbol, &std::pair<std::string_view, Level>::first);
  return found == levels.end() ? Level::Reaching : found->second;
}

Expr apply_precedence(std::vector<Piece>& pieces, const Diagnostics& diagnostics) {
  return Shaper(diagnostics).run(pieces);
}

void measure(Expr& expr, const Diagnostics& diagnostics) {
  for (const std::vector<Expr>* children : {&expr.operands, &expr.indices}) {
    for (const Expr& child : *children) {
      expr.height = std::max(expr.height, child.height + 1);
    }
  }
  if (expr.height > limits::nesting) {
    refuse_nesting(expr.span, diagnostics);
  }
}

void refuse_nesting(const Span& span, const Diagnostics& diagnostics) {
  diagnostics.exceed(span, "this expression is nested too deeply", limits::nesting);
}

Span join(const Span& first, const Span& last) {
  Span result = first;
  if (last.line == first.line) {
    result.length = last.column + last.length - first.column;
  }
  return result;
}

} // namespace gradplan::syntax
