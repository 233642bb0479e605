#pragma once

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

#include <vector>

namespace gradplan::syntax {

/// From the loosest to the tightest. Aggregations and `else` are `Reaching`.
enum class Level : std::uint8_t {
  Reaching,
  Equivalence,
  Implication,
  Or,
  And,
  Comparison,
  Sum,
  Product,
  Unary
};

/// `Reaching` for anything that is not an infix operator.
Level infix_level(std::string_view symbol);

/// One item of an expression as the grammar lists it. A prefix (`~`, `sum_{..}`, `if .. else`) still
/// lacks its last operand, and an infix operator both of its own.
struct Piece {
  enum class Role : std::uint8_t { Prefix, Atom, Infix };
  Role role = Role::Atom;
  Expr expr;
};

/// The tree of `prefix* atom (infix prefix* atom)*`. Long runs of an associative operator are
/// balanced, so that a sum of thousands of terms stays shallow.
Expr apply_precedence(std::vector<Piece>& pieces, const Diagnostics& diagnostics);

/// Sets the height of a node whose operands are complete, and refuses one that is too deep.
void measure(Expr& expr, const Diagnostics& diagnostics);

[[noreturn]] void refuse_nesting(const Span& span, const Diagnostics& diagnostics);

/// From the start of `first` to the end of `last`, if that is on the same line.
Span join(const Span& first, const Span& last);

} // namespace gradplan::syntax
