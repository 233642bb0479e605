#pragma once

#include "compiler/model/checked_model.hpp"
#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gradplan {

constexpr ValueType bool_type{.kind = ValueKind::Bool};
constexpr ValueType int_type{.kind = ValueKind::Int};
constexpr ValueType real_type{.kind = ValueKind::Real};

constexpr ValueType object_type(TypeId type) {
  return {.kind = ValueKind::Object, .object_type = type};
}

/// Whether a value of type `from` may stand where `to` is wanted: bool widens to int and int to real.
constexpr bool widens(ValueType from, ValueType to) {
  return to.kind == ValueKind::Object ? from == to : from.kind <= to.kind;
}

struct Constant {
  ValueType type;
  double value = 0;
};

/// An object's name without the `@` or `$` that some dialects put before it.
std::string_view bare_name(std::string_view name);

/// Enters types, objects and fluents into a model, and finds them by name. A lookup that does not
/// return an optional fails through `Diagnostics`, with a suggestion.
class Symbols {
public:
  Symbols(CheckedModel& model, Diagnostics& diagnostics) : model_(model), diagnostics_(diagnostics) {}

  TypeId add_type(const syntax::Word& name);
  void add_object(TypeId type, const syntax::Word& name);
  void add_fluent(const syntax::Word& name, Fluent fluent);

  [[nodiscard]] TypeId type(const syntax::Word& name) const;
  [[nodiscard]] std::optional<FluentId> find_fluent(std::string_view name) const;
  [[nodiscard]] FluentId fluent(const syntax::Word& name) const;
  [[nodiscard]] std::optional<int> find_object(TypeId type, std::string_view name) const;
  [[nodiscard]] int object(TypeId type, const syntax::Word& name) const;
  /// The types that have an object of this name.
  [[nodiscard]] std::vector<TypeId> types_with(std::string_view name) const;

  /// The value of a number, `true`, `false`, `pos-inf` or `neg-inf`; nothing for any other word.
  [[nodiscard]] std::optional<Constant> constant(const syntax::Word& word) const;
  /// The value that `literal` gives to `fluent`.
  [[nodiscard]] double value(const syntax::Literal& literal, const Fluent& fluent) const;

  /// `a real`, `an int`, `a value of type 'tank'`
  [[nodiscard]] std::string describe(ValueType type) const;
  [[nodiscard]] std::vector<std::string_view> fluent_names() const;
  void require_arity(const syntax::Word& name, std::size_t wanted, std::size_t found) const;

private:
  CheckedModel& model_;
  Diagnostics& diagnostics_;
  std::unordered_map<std::string_view, TypeId> types_;
  std::unordered_map<std::string_view, FluentId> fluents_;
  /// Per type, by bare name.
  std::vector<std::unordered_map<std::string, int>> objects_;
  std::unordered_map<std::string, std::vector<TypeId>> owners_;
  std::int64_t object_count_ = 0;
};

} // namespace gradplan
