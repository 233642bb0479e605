#include "compiler/model/symbols.hpp"

#include "core/map_to_vector.hpp"
#include "parser/limits.hpp"

#include <charconv>
#include <limits>

namespace gradplan {

using syntax::Word;

std::string_view bare_name(std::string_view name) {
  return name.starts_with('@') || name.starts_with('$') ? name.substr(1) : name;
}

TypeId Symbols::add_type(const Word& name) {
  const auto id = static_cast<TypeId>(model_.types.size());
  if (!types_.emplace(name.text, id).second) {
    diagnostics_.fail(name.span, "the type " + ticked(name.text) + " is declared twice");
  }
  model_.types.push_back({.name = std::string(name.text), .objects = {}});
  objects_.emplace_back();
  return id;
}

void Symbols::add_object(TypeId type, const Word& name) {
  if (++object_count_ > limits::objects) {
    diagnostics_.exceed(name.span, "there are too many objects", limits::objects);
  }
  const std::string key(bare_name(name.text));
  if (!objects_[type].emplace(key, model_.type_size(type)).second) {
    diagnostics_.fail(name.span,
                      ticked(name.text) + " is listed twice in " + ticked(model_.types[type].name));
  }
  owners_[key].push_back(type);
  model_.types[type].objects.emplace_back(name.text);
}

void Symbols::add_fluent(const Word& name, Fluent fluent) {
  const auto [entry, fresh] = fluents_.emplace(name.text, static_cast<FluentId>(model_.fluents.size()));
  if (!fresh) {
    diagnostics_.fail(name.span, ticked(name.text) + " is already declared on line " +
                                     std::to_string(model_.fluents[entry->second].span.line));
  }
  model_.fluents.push_back(std::move(fluent));
}

TypeId Symbols::type(const Word& name) const {
  if (const auto found = types_.find(name.text); found != types_.end()) {
    return found->second;
  }
  std::vector<std::string_view> names = {"bool", "int", "real"};
  if (name.text == "bool" || name.text == "int" || name.text == "real") {
    diagnostics_.fail(name.span, "expected an object or enum type, found " + ticked(name.text));
  }
  for (const ObjectType& type : model_.types) {
    names.emplace_back(type.name);
  }
  diagnostics_.fail(name.span, "unknown type " + ticked(name.text) + did_you_mean(name.text, names));
}

std::optional<FluentId> Symbols::find_fluent(std::string_view name) const {
  const auto found = fluents_.find(name);
  return found == fluents_.end() ? std::nullopt : std::optional(found->second);
}

FluentId Symbols::fluent(const Word& name) const {
  if (const auto found = find_fluent(name.text)) {
    return *found;
  }
  diagnostics_.fail(name.span, ticked(name.text) + " is not declared in pvariables" +
                                   did_you_mean(name.text, fluent_names()));
}

std::optional<int> Symbols::find_object(TypeId type, std::string_view name) const {
  const auto found = objects_[type].find(std::string(bare_name(name)));
  return found == objects_[type].end() ? std::nullopt : std::optional(found->second);
}

int Symbols::object(TypeId type, const Word& name) const {
  if (const auto found = find_object(type, name.text)) {
    return *found;
  }
  const ObjectType& wanted = model_.types[type];
  const std::vector<std::string_view> names(wanted.objects.begin(), wanted.objects.end());
  const std::vector<TypeId> owners = types_with(name.text);
  const std::string hint =
      owners.empty() ? did_you_mean(name.text, names) : ", but of " + ticked(model_.types[owners[0]].name);
  diagnostics_.fail(name.span, ticked(name.text) + " is not a value of type " + ticked(wanted.name) + hint);
}

std::vector<TypeId> Symbols::types_with(std::string_view name) const {
  const auto found = owners_.find(std::string(bare_name(name)));
  return found == owners_.end() ? std::vector<TypeId>() : found->second;
}

std::optional<Constant> Symbols::constant(const Word& word) const {
  const std::string_view text = word.text;
  if (text == "true" || text == "false") {
    return Constant{.type = bool_type, .value = text == "true" ? 1.0 : 0.0};
  }
  if (text == "pos-inf" || text == "neg-inf") {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return Constant{.type = real_type, .value = text == "pos-inf" ? infinity : -infinity};
  }
  if (text.find_first_of("0123456789.") != 0) {
    return std::nullopt;
  }
  Constant number{.type = text.find_first_of(".eE") == std::string_view::npos ? int_type : real_type};
  if (std::from_chars(text.data(), text.data() + text.size(), number.value).ec != std::errc()) {
    diagnostics_.fail(word.span, ticked(text) + " is outside the range of a 64-bit real");
  }
  return number;
}

double Symbols::value(const syntax::Literal& literal, const Fluent& fluent) const {
  const Word& word = literal.word;
  if (fluent.type.kind == ValueKind::Object && !literal.negative) {
    return object(fluent.type.object_type, word);
  }
  if (const std::optional<Constant> given = constant(word)) {
    // Programs write `3.0` for an int and `1` for a bool; neither can mean anything else.
    const double value = literal.negative ? 0 - given->value : given->value;
    if (fluent.type.kind != ValueKind::Object && model_.is_of_type(fluent.type, value)) {
      return value;
    }
  }
  const std::vector<std::string_view> words = {"true", "false", "pos-inf", "neg-inf"};
  const std::string shown = (literal.negative ? "-" : "") + std::string(word.text);
  diagnostics_.fail(word.span, ticked(fluent.name) + " holds " + describe(fluent.type) + ", found " +
                                   ticked(shown) + (constant(word) ? "" : did_you_mean(word.text, words)));
}

std::string Symbols::describe(ValueType type) const {
  switch (type.kind) {
  case ValueKind::Bool: return "a bool";
  case ValueKind::Int: return "an int";
  case ValueKind::Real: return "a real";
  case ValueKind::Object: break;
  }
  return "a value of type " + ticked(model_.types[type.object_type].name);
}

std::vector<std::string_view> Symbols::fluent_names() const {
  return map_to_vector(model_.fluents, [](const Fluent& fluent) { return std::string_view(fluent.name); });
}

void Symbols::require_arity(const Word& name, std::size_t wanted, std::size_t found) const {
  if (wanted != found) {
    diagnostics_.fail(name.span, ticked(name.text) + " takes " + counted(wanted, "argument") + ", found " +
                                     std::to_string(found));
  }
}

} // namespace gradplan
