#pragma once

#include "parser/span.hpp"

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

/// RDDL as written, with no name resolved. All text points into the decoded source.
namespace gradplan::syntax {

struct Word {
  std::string_view text;
  Span span;
};

/// A number, a truth value or an object, as in `default = -1.5`.
struct Literal {
  Word word;
  bool negative = false;
};

/// `?x : type`
struct Binder {
  Word variable;
  Word type;
};

enum class Form : std::uint8_t {
  Number,
  Variable,
  Object,      ///< `@high` or `$t1`
  Placeholder, ///< The `_` of a vector draw.
  Name,        ///< `f` or `f(operands)`: a fluent, a distribution, a constant or a bare object.
  DefaultOf,   ///< `f.default`
  Function,    ///< `f[operands]`
  Indexed,     ///< `f[indices](operands)` or `f[indices][operand]`
  Labelled,    ///< `label : value` or `label = value`, as two operands.
  Unary,
  Binary,
  If,
  Switch,      ///< The subject, then `Labelled` cases.
  Aggregation, ///< `f_{binders} operand`
};

struct Expr {
  Form form = Form::Number;
  /// Whether it stands in its own `( )` or `[ ]`.
  bool bracketed = false;
  /// The longest path to a leaf; at most `limits::nesting`.
  int height = 0;
  /// The name, number or operator.
  Word word;
  /// All of it that lies on its first line.
  Span span;
  std::vector<Expr> operands;
  std::vector<Expr> indices;
  std::vector<Binder> binders;
};

/// One value, or the enum range `@1..@4`.
struct Member {
  Word first;
  std::optional<Word> last;
};

/// `name : base;` or `name : {members};`, among types or objects.
struct TypeDefinition {
  Word name;
  std::optional<Word> base;
  std::vector<Member> members;
};

struct Declaration {
  Word name;
  std::vector<Word> parameters;
  Word role;
  Word range;
  std::optional<Literal> default_value;
  std::optional<Literal> level;
};

struct Cpf {
  Word name;
  std::vector<Word> parameters;
  Expr body;
};

/// `f(a);` has the value `true`, and `~f(a);` the value `false`.
struct Assignment {
  Word name;
  std::vector<Word> objects;
  Literal value;
};

enum class BlockKind : std::uint8_t { Domain, NonFluents, Instance };

/// Holds only the sections that its kind allows.
struct Block {
  BlockKind kind = BlockKind::Domain;
  Word name;

  std::vector<TypeDefinition> types;
  std::vector<Declaration> declarations;
  std::vector<Cpf> cpfs;
  std::optional<Expr> reward;
  std::vector<Expr> preconditions;
  std::vector<Expr> invariants;
  std::vector<Expr> state_action_constraints;
  std::vector<Expr> terminations;

  std::optional<Word> domain_name;
  std::optional<Word> non_fluents_name;
  std::vector<TypeDefinition> objects;
  std::vector<Assignment> non_fluents;
  std::vector<Assignment> initial_state;
  std::optional<Expr> horizon;
  std::optional<Expr> discount;
  std::optional<Expr> max_nondef_actions;
};

} // namespace gradplan::syntax
