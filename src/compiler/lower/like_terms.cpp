#include "compiler/lower/like_terms.hpp"

#include "compiler/lower/shapes.hpp"
#include "core/map_to_vector.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace gradplan {
namespace {

/// In nodes. A shorter run compiles quickly as it is, and may be unrolled into registers.
constexpr double kShortestRolledRun = 512;
/// A loop must replace this many terms, and this many nodes, to be worth its own code.
constexpr std::size_t kFewestLikeTerms = 4;
constexpr double kFewestLikeNodes = 32;
/// Rolling must not take an expression past the limit on rows.
constexpr double kMostRolledRows = 1 << 26;

/// The aggregation that a run of this operation amounts to.
std::optional<ExprKind> aggregation_of(ExprKind kind) {
  switch (kind) {
  case ExprKind::Add:
  case ExprKind::Subtract: return ExprKind::Sum;
  case ExprKind::Multiply: return ExprKind::Product;
  case ExprKind::And: return ExprKind::Forall;
  case ExprKind::Or: return ExprKind::Exists;
  case ExprKind::Min: return ExprKind::Minimum;
  case ExprKind::Max: return ExprKind::Maximum;
  default: return std::nullopt;
  }
}

class Roller {
public:
  Roller(const CheckedModel& model, std::vector<Shape> shapes)
      : model_(model), shapes_(std::move(shapes)), result_(model) {}

  CheckedModel run() {
    for (Cpf& cpf : result_.cpfs) {
      cpf.body = merge({cpf.body}, {{}, model_.binding_count(cpf.parameters)});
    }
    result_.reward = merge({model_.reward}, {});
    for (ExprId& condition : result_.terminations) {
      condition = merge({condition}, {});
    }
    in_constraint_ = true;
    for (std::vector<ExprId>* conditions : {&result_.preconditions, &result_.invariants}) {
      for (ExprId& condition : *conditions) {
        condition = merge({condition}, {});
      }
    }
    return std::move(result_);
  }

private:
  /// The variables of the rolled aggregations around an expression, and the rows of its whole scope.
  struct Loops {
    std::vector<VariableId> variables{};
    double rows = 1;
  };

  struct Term {
    ExprId id = -1;
    bool subtracted = false;
  };

  /// Expressions of one shape: one for each binding of the loops' variables, row-major.
  using Alike = std::vector<ExprId>;
  /// The terms of each of some runs that are alike.
  using Runs = std::vector<std::vector<Term>>;
  /// Positions in a run.
  using Group = std::vector<std::size_t>;

  /// One expression that stands for them all.
  ExprId merge(const Alike& alike, const Loops& loops) {
    if (alike.size() == 1 && shapes_[alike[0]].nodes < kShortestRolledRun) {
      return alike[0];
    }
    // The cases of a switch share their default.
    ExprId& merged = merged_.try_emplace({loops.variables, alike}, -1).first->second;
    if (merged < 0) {
      merged = is_table_entry(model_, model_[alike[0]]) ? merge_entries(alike, loops) : roll(alike, loops);
    }
    if (merged < 0) {
      merged = merge_arguments(alike, loops);
    }
    return merged;
  }

  ExprId merge_arguments(const Alike& alike, Loops loops) {
    Expr expr = model_[alike[0]];
    loops.rows *= model_.binding_count(expr.variables);
    for (std::size_t i = 0; i < expr.arguments.size(); ++i) {
      expr.arguments[i] =
          merge(map_to_vector(alike, [&](ExprId id) { return model_[id].arguments[i]; }), loops);
    }
    return add(std::move(expr));
  }

  ExprId merge_entries(const Alike& alike, const Loops& loops) {
    const Expr& first = model_[alike[0]];
    // Non-fluents that only happen to be equal stay apart, or the source would depend on their values.
    const auto is_first = [&](ExprId id) {
      const auto value = [&](ExprId argument) { return model_[argument].value; };
      return model_[id].fluent == first.fluent && model_[id].value == first.value &&
             std::ranges::equal(model_[id].arguments, first.arguments, {}, value, value);
    };
    if (std::ranges::all_of(alike, is_first)) {
      return alike[0];
    }
    const ExprId widest = std::ranges::max(alike, {}, [&](ExprId id) { return model_[id].type.kind; });
    return add_table(map_to_vector(alike, [&](ExprId id) { return table_entry(model_, model_[id]); }),
                     model_[widest].type, loops, first.span);
  }

  /// The run with its like terms rolled, or -1 if it has too few.
  ExprId roll(const Alike& alike, const Loops& loops) {
    const Expr& run = model_[alike[0]];
    const std::optional<ExprKind> kind = aggregation_of(run.kind);
    // Constraints are split into bounds at `min` and `max`, but not at their aggregations.
    const bool splits = in_constraint_ && (kind == ExprKind::Minimum || kind == ExprKind::Maximum);
    if (!kind || splits || shapes_[alike[0]].nodes < kShortestRolledRun) {
      return -1;
    }
    Runs runs(1);
    collect_terms({alike[0]}, *kind, runs[0]);
    const std::vector<Group> groups = group_terms(runs[0], *kind, loops);
    if (groups.size() == runs[0].size()) {
      return -1;
    }
    for (const ExprId id : std::span(alike).subspan(1)) {
      collect_terms({id}, *kind, runs.emplace_back());
    }
    const std::vector<Term> terms = map_to_vector(groups, [&](const Group& group) {
      return merge_group(runs, group, {*kind, run.type, run.span, {}, {}}, loops);
    });
    return join_pairwise(run, terms).id; // A run's first term is never subtracted.
  }

  void collect_terms(Term term, ExprKind kind, std::vector<Term>& terms) const {
    const Expr& expr = model_[term.id];
    if (aggregation_of(expr.kind) != kind) {
      terms.push_back(term);
      return;
    }
    collect_terms({expr.arguments[0], term.subtracted}, kind, terms);
    collect_terms({expr.arguments[1], term.subtracted != (expr.kind == ExprKind::Subtract)}, kind, terms);
  }

  /// A term that stays as it is makes a group of its own.
  [[nodiscard]] std::vector<Group> group_terms(const std::vector<Term>& terms, ExprKind kind,
                                               const Loops& loops) const {
    std::map<int, Group> by_shape;
    std::map<int, bool> may_fail;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Shape& shape = shapes_[terms[i].id];
      by_shape[shape.number].push_back(i);
      may_fail[shape.number] |= shape.may_fail;
    }
    // Here the terms before a draw decide whether its parameters must be in range, so it stays behind them.
    const bool guards = kind == ExprKind::Product || kind == ExprKind::Forall || kind == ExprKind::Exists;
    std::vector<Group> groups;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Shape& shape = shapes_[terms[i].id];
      const Group& like = by_shape[shape.number];
      const auto count = static_cast<double>(like.size());
      if (like.size() < kFewestLikeTerms || count * shape.nodes < kFewestLikeNodes ||
          count * loops.rows > kMostRolledRows || (guards && may_fail[shape.number])) {
        groups.push_back({i});
      } else if (like[0] == i) {
        groups.push_back(like);
      }
    }
    return groups;
  }

  Term merge_group(const Runs& runs, const Group& group, Expr aggregation, Loops loops) {
    Alike alike;
    std::vector<double> signs;
    for (const std::vector<Term>& terms : runs) {
      for (const std::size_t i : group) {
        alike.push_back(terms[i].id);
        signs.push_back(terms[i].subtracted ? -1 : 1);
      }
    }
    const bool subtracted = signs[0] < 0;
    if (group.size() == 1) {
      return {merge(alike, loops), subtracted};
    }
    aggregation.variables = {add_variable(group.size())};
    loops.variables.push_back(aggregation.variables[0]);
    loops.rows *= static_cast<double>(group.size());
    ExprId body = merge(alike, loops);
    const bool mixed = std::ranges::count(signs, signs[0]) < std::ssize(signs);
    if (mixed) {
      const ExprId sign = add_table(signs, {.kind = ValueKind::Int}, loops, aggregation.span);
      body = add_operation(ExprKind::Multiply, aggregation, {sign, body});
    }
    aggregation.arguments = {body};
    return {add(std::move(aggregation)), subtracted && !mixed};
  }

  /// Pairwise, so that the tree stays shallow. The result has the sign of the first term.
  Term join_pairwise(const Expr& run, std::span<const Term> terms) {
    if (terms.size() == 1) {
      return terms[0];
    }
    const Term left = join_pairwise(run, terms.first(terms.size() / 2));
    const Term right = join_pairwise(run, terms.subspan(terms.size() / 2));
    const ExprKind same_sign = run.kind == ExprKind::Subtract ? ExprKind::Add : run.kind;
    const ExprKind kind = left.subtracted == right.subtracted ? same_sign : ExprKind::Subtract;
    return {add_operation(kind, run, {left.id, right.id}), left.subtracted};
  }

  /// Its type has no name, which marks it as rolled.
  VariableId add_variable(std::size_t extent) {
    result_.variable_types.push_back(static_cast<TypeId>(result_.types.size()));
    result_.types.push_back({.name = "", .objects = std::vector<std::string>(extent)});
    return static_cast<VariableId>(result_.variable_types.size()) - 1;
  }

  /// A read of a new non-fluent over the loops' variables.
  ExprId add_table(const std::vector<double>& values, ValueType type, const Loops& loops, const Span& span) {
    Fluent& table = result_.fluents.emplace_back();
    table.role = Role::NonFluent;
    table.type = type;
    table.size = std::ssize(values);
    // With a default of 0, the zeros of real non-fluents would count as structure.
    table.default_value = type.kind == ValueKind::Object ? 0 : 1;
    for (std::int64_t ground = 0; ground < table.size; ++ground) {
      if (values[ground] != table.default_value) {
        table.assigned.emplace_back(ground, values[ground]);
      }
    }
    Expr read{ExprKind::Fluent, type, span, {}, {}, 0, static_cast<FluentId>(result_.fluents.size()) - 1};
    for (const VariableId variable : loops.variables) {
      table.parameters.push_back(result_.variable_types[variable]);
      read.arguments.push_back(
          add({ExprKind::Variable, {ValueKind::Object, table.parameters.back()}, span, {}, {variable}}));
    }
    return add(std::move(read));
  }

  ExprId add_operation(ExprKind kind, const Expr& like, std::vector<ExprId> arguments) {
    return add({kind, like.type, like.span, std::move(arguments), {}});
  }

  ExprId add(Expr expr) {
    result_.expressions.push_back(std::move(expr));
    return static_cast<ExprId>(result_.expressions.size()) - 1;
  }

  const CheckedModel& model_;
  std::vector<Shape> shapes_;
  CheckedModel result_;
  std::map<std::pair<std::vector<VariableId>, Alike>, ExprId> merged_;
  bool in_constraint_ = false;
};

} // namespace

std::optional<CheckedModel> roll_like_terms(const CheckedModel& model) {
  std::vector<Shape> shapes = shapes_of(model);
  for (std::size_t id = 0; id < shapes.size(); ++id) {
    if (shapes[id].nodes >= kShortestRolledRun && aggregation_of(model.expressions[id].kind)) {
      return Roller(model, std::move(shapes)).run();
    }
  }
  return std::nullopt;
}

bool is_rolled(const CheckedModel& model, const Expr& aggregation) {
  return model.types[model.variable_types[aggregation.variables[0]]].name.empty();
}

} // namespace gradplan
