#pragma once

#include "compiler/model/checked_model.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace gradplan {

/// How a built-in operation is written.
enum class Notation : std::uint8_t {
  Prefix,       ///< `~a`
  Infix,        ///< `a + b`
  Function,     ///< `pow[a, b]`
  Distribution, ///< `Normal(a, b)`
  Aggregation,  ///< `sum_{?x : t} a`
  Indexed,      ///< `cholesky[row=?r, col=?c][a]`, `Dirichlet[?i](a(_))`
};

/// The type of a result. `Widest` is that of the widest operand, and at least int.
enum class Yields : std::uint8_t { Bool, Int, Real, Widest, Object };

/// The signature of a built-in operation.
struct Builtin {
  Notation notation;
  std::string_view name;
  ExprKind kind;
  int arity;
  /// The widest operand that it takes.
  ValueKind takes;
  Yields yields;
};

/// Null if there is none.
const Builtin* find_builtin(Notation notation, std::string_view name);
std::vector<std::string_view> builtin_names(Notation notation);
/// As it is written in RDDL; empty for constants, variables, fluents, `if` and `switch`.
std::string_view builtin_name(ExprKind kind);

} // namespace gradplan
