#include "compiler/model/declarations.hpp"

#include "parser/limits.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace gradplan {
namespace {

using syntax::Word;

std::optional<int> range_bound(const Word& word) {
  int value = 0;
  const char* const end = word.text.data() + word.text.size();
  const auto result = std::from_chars(word.text.data() + 1, end, value);
  return word.text.starts_with('@') && result.ec == std::errc() && result.ptr == end ? std::optional(value)
                                                                                     : std::nullopt;
}

void add_range(TypeId type, const Word& first, const Word& last, Symbols& symbols, Diagnostics& diagnostics) {
  const std::optional<int> low = range_bound(first);
  const std::optional<int> high = range_bound(last);
  if (!low || !high || *low > *high) {
    diagnostics.fail(first.span, "a range runs upwards between whole numbers, like @1..@4");
  }
  if (std::int64_t{*high} - *low >= limits::objects) {
    diagnostics.exceed(first.span, "there are too many objects", limits::objects);
  }
  for (std::int64_t value = *low; value <= *high; ++value) {
    symbols.add_object(type, {.text = '@' + std::to_string(value), .span = first.span});
  }
}

/// Enum values are kept with their `@`, and objects bare, however they were written.
void add_members(TypeId type, const syntax::TypeDefinition& definition, const std::string& sigil,
                 Symbols& symbols, Diagnostics& diagnostics) {
  for (const syntax::Member& member : definition.members) {
    Diagnostics::attempt([&] {
      if (member.last) {
        add_range(type, member.first, *member.last, symbols, diagnostics);
      } else {
        const std::string name = sigil + std::string(bare_name(member.first.text));
        symbols.add_object(type, {.text = name, .span = member.first.span});
      }
    });
  }
}

void declare_type(const syntax::TypeDefinition& definition, Symbols& symbols, Diagnostics& diagnostics) {
  const Word& name = definition.name;
  if (name.text == "bool" || name.text == "int" || name.text == "real") {
    diagnostics.fail(name.span, ticked(name.text) + " is a built-in type");
  }
  const TypeId type = symbols.add_type(name);
  if (definition.base && definition.base->text != "object") {
    diagnostics.fail(definition.base->span,
                     "subtypes are not supported; a type is 'object' or a list of values");
  }
  add_members(type, definition, "@", symbols, diagnostics);
}

Role role_of(const Word& word, Diagnostics& diagnostics) {
  static constexpr std::array<std::string_view, 6> names = {
      "non-fluent", "state-fluent", "action-fluent", "interm-fluent", "derived-fluent", "observ-fluent"};
  static constexpr std::array roles = {Role::NonFluent,    Role::State,        Role::Action,
                                       Role::Intermediate, Role::Intermediate, Role::Observation};
  const auto* const found = std::ranges::find(names, word.text);
  if (found == names.end()) {
    diagnostics.fail(word.span,
                     "unknown kind of fluent " + ticked(word.text) + did_you_mean(word.text, names));
  }
  return roles[found - names.begin()];
}

ValueType range_of(const Word& word, const Symbols& symbols) {
  if (word.text == "bool") {
    return bool_type;
  }
  if (word.text == "int") {
    return int_type;
  }
  return word.text == "real" ? real_type : object_type(symbols.type(word));
}

std::int64_t ground_size(const Fluent& fluent, const CheckedModel& model, const Diagnostics& diagnostics) {
  const std::int64_t limit =
      fluent.role == Role::NonFluent ? limits::non_fluent_groundings : limits::ground_fluents;
  // An empty type is left out of the bound, so that no stride over the others can overflow either.
  std::int64_t size = 1;
  bool empty = false;
  for (const TypeId type : fluent.parameters) {
    const int count = std::max(1, model.type_size(type));
    if (size > limit / count) {
      diagnostics.exceed(fluent.span, ticked(fluent.name) + " has too many ground fluents", limit);
    }
    size *= count;
    empty = empty || model.type_size(type) == 0;
  }
  return empty ? 0 : size;
}

double default_of(const syntax::Declaration& declaration, const Fluent& fluent, const Symbols& symbols,
                  Diagnostics& diagnostics) {
  if (declaration.default_value) {
    return symbols.value(*declaration.default_value, fluent);
  }
  // A domain cannot name the instance's objects, so object-valued fluents rightly have no default.
  const bool computed = fluent.role == Role::Intermediate || fluent.role == Role::Observation;
  if (!computed && fluent.type.kind != ValueKind::Object) {
    diagnostics.warn(fluent.span, ticked(fluent.name) + " has no default; using " +
                                      (fluent.type == bool_type ? "false" : "0"));
  }
  return 0;
}

Fluent make_fluent(const syntax::Declaration& declaration, const Symbols& symbols, const CheckedModel& model,
                   Diagnostics& diagnostics) {
  Fluent fluent;
  fluent.name = declaration.name.text;
  fluent.span = declaration.name.span;
  if (fluent.name.ends_with('\'')) {
    diagnostics.fail(fluent.span, "a fluent is declared without its prime");
  }
  if (symbols.constant(declaration.name)) {
    diagnostics.fail(fluent.span, ticked(fluent.name) + " is a constant, and cannot name a fluent");
  }
  if (declaration.parameters.size() > limits::arity) {
    diagnostics.exceed(fluent.span, ticked(fluent.name) + " has too many parameters", limits::arity);
  }
  fluent.role = role_of(declaration.role, diagnostics);
  fluent.type = range_of(declaration.range, symbols);
  for (const Word& parameter : declaration.parameters) {
    fluent.parameters.push_back(symbols.type(parameter));
  }
  fluent.size = ground_size(fluent, model, diagnostics);
  if (fluent.type.kind == ValueKind::Object && model.type_size(fluent.type.object_type) == 0) {
    diagnostics.fail(declaration.range.span, ticked(fluent.name) + " can have no value: the type " +
                                                 ticked(declaration.range.text) + " has no objects");
  }
  fluent.default_value = default_of(declaration, fluent, symbols, diagnostics);
  return fluent;
}

/// As declared, but for intermediate fluents, which go by level and then by name, as in tf-plan's logs.
std::vector<FluentId> layout_order(const CheckedModel& model, const std::vector<double>& levels) {
  std::vector<FluentId> order(model.fluents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](FluentId id) {
    const Fluent& fluent = model.fluents[id];
    return fluent.role == Role::Intermediate ? std::pair(levels[id], std::string_view(fluent.name))
                                             : std::pair(0.0, std::string_view());
  });
  return order;
}

void lay_out(CheckedModel& model, const std::vector<double>& levels, const Diagnostics& diagnostics) {
  constexpr std::int64_t kMostFullTables = 1000; // So that positions fit in 64 bits.
  std::array<std::int64_t, 5> sizes{};
  std::int64_t total = 0;
  for (const FluentId id : layout_order(model, levels)) {
    Fluent& fluent = model.fluents[id];
    std::int64_t& size = sizes[static_cast<std::size_t>(fluent.role)];
    fluent.offset = size;
    size += fluent.size;
    if (size > limits::non_fluent_groundings * kMostFullTables) {
      diagnostics.exceed(fluent.span,
                         "with " + ticked(fluent.name) + " there are too many ground non-fluents",
                         limits::non_fluent_groundings * kMostFullTables);
    }
    total += fluent.role == Role::NonFluent ? 0 : fluent.size;
    if (total > limits::ground_fluents) {
      diagnostics.exceed(fluent.span, "with " + ticked(fluent.name) + " there are too many ground fluents",
                         limits::ground_fluents);
    }
  }
  model.observation_size = sizes[static_cast<std::size_t>(Role::Observation)];
  model.intermediate_size = sizes[static_cast<std::size_t>(Role::Intermediate)];
  for (const Fluent& fluent : model.fluents) {
    if (fluent.role == Role::State || fluent.role == Role::Action) {
      std::vector<double>& values = fluent.role == Role::State ? model.initial_state : model.default_action;
      values.insert(values.end(), fluent.size, fluent.default_value);
    }
  }
}

} // namespace

void declare_types(const Problem& problem, Symbols& symbols, const CheckedModel& model,
                   Diagnostics& diagnostics) {
  for (const syntax::TypeDefinition& definition : problem.domain->types) {
    Diagnostics::attempt([&] { declare_type(definition, symbols, diagnostics); });
  }
  for (const syntax::Block* block : problem.data) {
    for (const syntax::TypeDefinition& list : block->objects) {
      Diagnostics::attempt([&] {
        const TypeId type = symbols.type(list.name);
        if (list.base) {
          diagnostics.fail(list.base->span, "objects are listed in braces, like tank : {t1, t2};");
        }
        if (model.type_size(type) > 0 && model.types[type].objects[0].starts_with('@')) {
          diagnostics.fail(list.name.span,
                           ticked(list.name.text) + " is an enum: its values are already listed");
        }
        add_members(type, list, "", symbols, diagnostics);
      });
    }
  }
}

void declare_fluents(const syntax::Block& domain, Symbols& symbols, CheckedModel& model,
                     Diagnostics& diagnostics) {
  std::vector<double> levels;
  for (const syntax::Declaration& declaration : domain.declarations) {
    Diagnostics::attempt([&] {
      const auto level = declaration.level ? symbols.constant(declaration.level->word) : std::nullopt;
      symbols.add_fluent(declaration.name, make_fluent(declaration, symbols, model, diagnostics));
      levels.push_back(level ? level->value : 0);
    });
  }
  lay_out(model, levels, diagnostics);
}

} // namespace gradplan
