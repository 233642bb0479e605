#include "solver/smooth_model.hpp"

#include "compiler/ground/derivatives.hpp"
#include "solver/cost_terms.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace gradplan {
namespace {

constexpr double kMostNodes = 150000;
/// Derivatives seldom take fewer nodes than this many for each of the model's, and finding that out is slow.
constexpr double kLeastGrowth = 2;
constexpr int kMostVariables = 400;

/// A row, in the ground model's graph.
struct GroundRow {
  SmoothRow row;
  Value weight;
  Value value;
};

/// Which variables are connected through the nodes that they share.
class Components {
public:
  Components(const std::vector<Value>& nodes, Dependence& varies)
      : parents_(nodes.empty() ? 0 : nodes.back()->id + 1) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const Value node : nodes) {
      for (const Value operand : node->operands) {
        if (varies(node) && varies(operand)) {
          join(node, operand);
        }
      }
    }
  }

  void join(Value a, Value b) { parents_[of(a)] = of(b); }

  int of(Value node) {
    int id = node->id;
    while (parents_[id] != id) {
      id = parents_[id] = parents_[parents_[id]];
    }
    return id;
  }

private:
  std::vector<int> parents_;
};

class SmoothBuilder {
public:
  explicit SmoothBuilder(const GroundModel& ground)
      : ground_(ground), cost_(split_cost(-ground.reward, varies_)) {
    model_.parameters = {cost_.constant, ground.terminal};
    for (const CostTerm& hinge : cost_.hinges) {
      rows_.push_back({{SmoothRow::Kind::Hinge}, hinge.factor, -hinge.value});
    }
    add_constraints();
  }

  std::optional<SmoothModel> build(int most_nodes) {
    int nodes = 0;
    for (Members& members : divide()) {
      if (members.part.variables() > kMostVariables) {
        return std::nullopt;
      }
      copy_functions(members);
      if (!differentiate(members.part, most_nodes - nodes) ||
          !add_concave_terms(members, most_nodes - nodes)) {
        return std::nullopt;
      }
      nodes += members.part.graph->size();
      count_work(members.part);
      model_.parts.push_back(std::move(members.part));
    }
    const auto acts = [](const SmoothPart& part) { return !part.actions.empty(); };
    return std::ranges::any_of(model_.parts, acts) ? std::optional(std::move(model_)) : std::nullopt;
  }

private:
  struct Members {
    SmoothPart part;
    std::vector<CostTerm> terms;
    std::vector<CostTerm> concave;
    std::vector<GroundRow> rows;
  };

  void add_constraints() {
    std::vector<Value> roots = map_to_vector(ground_.states, &GroundState::next);
    roots.insert(roots.end(), {ground_.reward, ground_.terminal});
    ConstraintSplitter splitter(true);
    for (int i = 0; i < std::ssize(ground_.constraints); ++i) {
      const GroundConstraint& whole = ground_.constraints[i];
      model_.has_frozen |= !whole.margin;
      model_.has_alternatives |= !whole.margin;
      splitter.add(whole);
      for (const GroundConstraint& each : splitter.take()) {
        const auto kind = whole.invariant ? SmoothRow::Kind::Invariant : SmoothRow::Kind::Precondition;
        rows_.push_back({{kind, each.equality, 0, i}, each.guard, each.margin});
        roots.push_back(each.margin);
      }
    }
    for (const Value node : ancestors(roots)) {
      if (std::ranges::any_of(node->operands, std::ref(varies_)) && !varies_(node)) {
        add_piece(node);
      }
    }
  }

  void add_piece(Value node) {
    model_.has_frozen = true;
    const Value always = node->graph->literal(1);
    if (node->op == Op::Less || node->op == Op::LessEqual) {
      rows_.push_back({{}, always, select(node, 1.0, -1.0) * (node[1] - node[0])});
    } else if (node->op == Op::Equal) {
      rows_.push_back({{.equality = true}, node, node[0] - node[1]});
    } else if (node->op == Op::Sign) {
      rows_.push_back({{}, abs(node), node * node[0]});
      rows_.push_back({{.equality = true}, equal(node, 0), node[0]});
    }
  }

  std::vector<Members> divide() {
    std::vector<Value> roots = ground_.actions;
    for (const GroundState& state : ground_.states) {
      roots.insert(roots.end(), {state.current, state.next});
    }
    std::erase_if(rows_, [&](const GroundRow& row) { return !varies_(row.value); });
    std::ranges::transform(rows_, std::back_inserter(roots), &GroundRow::value);
    std::ranges::transform(cost_.smooth, std::back_inserter(roots), &CostTerm::value);
    std::ranges::transform(cost_.concave, std::back_inserter(roots), &CostTerm::value);
    Components components(ancestors(roots), varies_);
    for (const GroundState& state : ground_.states) {
      if (varies_(state.current) && varies_(state.next)) {
        components.join(state.current, state.next);
      }
    }

    std::map<int, Members> found;
    const auto place = [&](Value variable, int index, std::vector<int> SmoothPart::* list) {
      if (varies_(variable)) {
        (found[components.of(variable)].part.*list).push_back(index);
      } else {
        model_.has_discrete = model_.has_frozen = true;
      }
    };
    for (int i = 0; i < std::ssize(ground_.actions); ++i) {
      place(ground_.actions[i], i, &SmoothPart::actions);
    }
    for (int i = 0; i < std::ssize(ground_.states); ++i) {
      place(ground_.states[i].current, i, &SmoothPart::states);
    }
    for (const CostTerm& term : cost_.smooth) {
      if (varies_(term.value)) {
        found[components.of(term.value)].terms.push_back(term);
      }
    }
    for (const CostTerm& term : cost_.concave) {
      found[components.of(term.value)].concave.push_back(term);
    }
    for (const GroundRow& row : rows_) {
      found[components.of(row.value)].rows.push_back(row);
    }
    std::vector<Members> parts;
    parts.reserve(found.size());
    for (auto& [root, members] : found) {
      parts.push_back(std::move(members));
    }
    return parts;
  }

  int parameter_of(Value node) {
    const auto [entry, is_new] = numbers_.try_emplace(node->id, static_cast<int>(model_.parameters.size()));
    if (is_new) {
      model_.parameters.push_back(node);
    }
    return entry->second;
  }

  /// A node in the current part's graph. Those that vary must have been copied.
  Value copy_of(Value node) {
    if (varies_(node)) {
      return copies_[node];
    }
    return node.is_constant() ? part_->graph->literal(node->value(0), 1, node->type)
                              : part_->graph->input(Array::Tape, parameter_of(node), 1, node->type);
  }

  /// The square of the distance over which a kink is rounded off, where values have this `size`.
  Value rounding(Value size) {
    part_->has_kinks = true;
    model_.sizes.push_back(static_cast<int>(model_.parameters.size()));
    model_.parameters.push_back(size);
    const Value width =
        part_->graph->input(Array::Setting, 0, 1) * part_->graph->input(Array::Tape, model_.sizes.back(), 1);
    return width * width;
  }

  /// (a + b + sqrt((a - b)^2 + rounding)) / 2 or its minimum, in a form that loses no digits to a large side.
  Value smooth_choice(Value a, Value b, bool larger, Value size) {
    const Value gap = a - b;
    const Value first = less_equal(b, a);
    const Value squared = rounding(size);
    const Value excess = 0.5 * squared / (apply(Op::Sqrt, gap * gap + squared) + select(first, gap, -gap));
    return larger ? select(first, a, b) + excess : select(first, b, a) - excess;
  }

  Value smoothed(Value node, std::vector<Value> x) {
    const auto size_of = [&](Value a, Value b) {
      return min(abs(a - b), (varies_(a) ? abs(a) : 0.0) + (varies_(b) ? abs(b) : abs(a) * 0));
    };
    switch (node->op) {
    case Op::Abs: return smooth_choice(x[0], -x[0], true, node);
    case Op::Max:
    case Op::Min: return smooth_choice(x[0], x[1], node->op == Op::Max, size_of(node[0], node[1]));
    case Op::Clamp:
      return smooth_choice(x[1].is(-kInfinity) ? x[0]
                                               : smooth_choice(x[0], x[1], true, size_of(node[0], node[1])),
                           min(x[2], 1e100), false, size_of(node[0], node[2]));
    case Op::Sqrt: return apply(Op::Sqrt, x[0] + rounding(node));
    default: return part_->graph->apply(node->op, std::move(x));
    }
  }

  void copy_nodes(const std::vector<Value>& roots) {
    for (const Value node : varying_ancestors(roots)) {
      if (!copies_[node]) {
        const Value copy = smoothed(node, map_to_vector(node->operands, [&](Value x) { return copy_of(x); }));
        copies_[node] = copy;
      }
    }
  }

  Value with_terms(Value cost, const std::vector<CostTerm>& terms) {
    for (const CostTerm& term : terms) {
      cost = cost + guarded(copy_of(term.factor), copy_of(term.value));
    }
    return cost;
  }

  /// To a part that has been differentiated without them, and so knows what it is where they vanish.
  bool add_concave_terms(Members& members, int most_nodes) {
    SmoothPart& part = members.part;
    if (members.concave.empty()) {
      return true;
    }
    const std::pair without(part.is_quadratic, part.has_kinks);
    copy_nodes(map_to_vector(members.concave, &CostTerm::value));
    part.functions[0] = with_terms(part.functions[0], members.concave);
    part.concave_factors =
        map_to_vector(members.concave, [&](const CostTerm& term) { return parameter_of(term.factor); });
    part.derivatives.clear();
    part.jacobian.clear();
    part.hessian.clear();
    const bool fits = differentiate(part, most_nodes);
    std::tie(part.is_quadratic, part.has_kinks) = without;
    return fits;
  }

  void copy_functions(Members& members) {
    SmoothPart& part = *(part_ = &members.part);
    std::vector<Value> roots = map_to_vector(members.terms, &CostTerm::value);
    std::ranges::transform(members.rows, std::back_inserter(roots), &GroundRow::value);
    for (int i = 0; i < std::ssize(part.actions); ++i) {
      copies_[ground_.actions[part.actions[i]]] = part.graph->input(Array::Action, i, 1);
    }
    for (int i = 0; i < std::ssize(part.states); ++i) {
      copies_[ground_.states[part.states[i]].current] = part.graph->input(Array::State, i, 1);
      roots.push_back(ground_.states[part.states[i]].next);
    }
    copy_nodes(roots);
    part.functions.push_back(with_terms(part.graph->literal(0), members.terms));
    for (const int state : part.states) {
      part.functions.push_back(copy_of(ground_.states[state].next));
    }
    for (const GroundRow& row : members.rows) {
      part.rows.push_back(row.row);
      part.rows.back().weight = parameter_of(row.weight);
      const Value value = copy_of(row.value);
      part.functions.push_back(value->risky ? select(equal(copy_of(row.weight), 0), 0.0, value) : value);
    }
  }

  /// Without the inputs, and operands first.
  std::vector<Value> varying_ancestors(std::vector<Value> pending) {
    std::map<int, Value> found;
    while (!pending.empty()) {
      const Value node = pending.back();
      pending.pop_back();
      if (varies_(node) && node->op != Op::Input && found.emplace(node->id, node).second) {
        pending.insert(pending.end(), node->operands.begin(), node->operands.end());
      }
    }
    return map_to_vector(found, [](const auto& entry) { return entry.second; });
  }

  static bool differentiate(SmoothPart& part, int most_nodes) {
    Dependence varies(true);
    Dependence varies_at_all;
    const auto column_of = [&](Value input) {
      return input->offset + (input->array == Array::State ? static_cast<int>(part.actions.size()) : 0);
    };
    Graph& graph = *part.graph;
    part.is_quadratic = true;
    Value lagrangian = graph.literal(0);
    for (int i = 0; i < std::ssize(part.functions) && graph.size() < most_nodes; ++i) {
      bool is_linear = true;
      for (const Partial& partial : partials(part.functions[i], varies)) {
        part.jacobian.push_back({i, column_of(partial.variable)});
        part.derivatives.push_back(partial.value);
        is_linear = is_linear && !varies_at_all(partial.value);
      }
      if (!is_linear) {
        part.is_quadratic = part.is_quadratic && i == 0;
        lagrangian = lagrangian + guarded(graph.input(Array::Adjoint, i, 1), part.functions[i]);
      }
    }
    for (const Partial& first : partials(lagrangian, varies)) {
      for (const Partial& second :
           graph.size() < most_nodes ? partials(first.value, varies) : std::vector<Partial>()) {
        if (column_of(first.variable) <= column_of(second.variable)) {
          part.hessian.push_back({column_of(first.variable), column_of(second.variable)});
          part.derivatives.push_back(second.value);
          part.is_quadratic = part.is_quadratic && !varies_at_all(second.value);
        }
      }
    }
    // A rounding has no slope, but it makes a function neither linear nor quadratic.
    for (const Value node : ancestors(part.functions)) {
      part.is_quadratic = part.is_quadratic && !(varies(node) && node->type != ValueKind::Real);
    }
    return graph.size() < most_nodes;
  }

  void count_work(const SmoothPart& part) {
    const auto actions = static_cast<double>(part.actions.size());
    const auto states = static_cast<double>(part.states.size());
    const auto entries = static_cast<double>(part.jacobian.size());
    const double width = part.variables() + 1;
    model_.work += part.graph->size() + width * (width * (actions + 2) + 2 * entries) +
                   50.0 * static_cast<double>(part.rows.size());
    model_.memory += states * states + width * (actions + 12) +
                     static_cast<double>(part.derivatives.size() + 20 * part.rows.size());
  }

  const GroundModel& ground_;
  Dependence varies_{true};
  CostTerms cost_;
  std::vector<GroundRow> rows_;
  SmoothModel model_;
  /// Each parameter's number, by its node's id.
  std::map<int, int> numbers_;
  SmoothPart* part_ = nullptr;
  NodeTable<Value> copies_;
};

} // namespace

std::optional<SmoothModel> make_smooth_model(const GroundModel& ground, double most_nodes) {
  const auto is_real = [](Value action) { return action->type == ValueKind::Real; };
  if (std::ranges::none_of(ground.actions, is_real) ||
      kLeastGrowth * static_cast<double>(ancestors(ground.roots()).size()) > most_nodes) {
    return std::nullopt;
  }
  return SmoothBuilder(ground).build(static_cast<int>(std::min(most_nodes, kMostNodes)));
}

} // namespace gradplan
