#include "compiler/ground/ground_model.hpp"

#include "compiler/constraints/decode.hpp"
#include "compiler/constraints/max_nondef.hpp"
#include "compiler/programs/episode.hpp"

#include <algorithm>
#include <map>

namespace gradplan {
namespace {

/// Limits on a step's work in additions, which decides the cost of looking, and on what an action reaches.
constexpr double kMostLiftedWork = 1e6;
constexpr std::int64_t kMostGroundNodes = 30000;

class Grounder {
public:
  Grounder(const Task& task, const Program& program, GroundModel& model)
      : model_(model), graph_(*model.graph), nodes_(program.nodes()), live_(live_rows(program)),
        reached_(reached_rows(program, Array::Action)),
        index_of_slot_(task.dynamics().action_encoding.size(), -1),
        usual_(task.dynamics().action_encoding.encoded(task.model().default_action)) {
    NodeTable<RowMask> decoded = reached_rows(program, Array::Parameter);
    for (const Value node : nodes_) {
      std::ranges::transform(reached_[node], decoded[node], reached_[node].begin(), std::bit_or<char>());
    }
    for (int i = 0; i < std::ssize(task.slots()); ++i) {
      const PlanSlot& slot = task.slots()[i];
      index_of_slot_[slot.slot] = i;
      model.actions.push_back(
          graph_.input(Array::Action, i, 1, slot.is_categorical() ? ValueKind::Bool : slot.kind));
    }
  }

  bool fits() {
    std::int64_t count = 0;
    for (const Value node : nodes_) {
      const Value counted = is_reduction(node->op) ? node[0] : node;
      for (int row = 0; row < counted->size && node->op != Op::Gather; ++row) {
        count += is_built(counted, row) ? 1 : 0;
      }
    }
    return count <= kMostGroundNodes;
  }

  void build(const std::vector<Carried>& states) {
    std::vector<std::pair<Value, int>> next_rows;
    for (const Carried& state : states) {
      rows_[state.current].resize(state.current->size);
      for (int row = 0; row < state.current->size; ++row) {
        if (is_built(state.current, row)) {
          const Value input =
              graph_.input(Array::State, static_cast<int>(model_.states.size()), 1, state.current->type);
          model_.states.push_back({rows_[state.current][row] = input, {}, state.slots[row]});
          next_rows.emplace_back(state.next, row);
        }
      }
    }
    for (const Value node : nodes_) {
      if (!node->is_input(Array::State) && node->op != Op::Gather && !node.is_constant()) {
        build_rows(node);
      }
    }
    for (std::size_t i = 0; i < next_rows.size(); ++i) {
      model_.states[i].next = at(next_rows[i].first, next_rows[i].second);
    }
  }

  Value at(Value node, int row) {
    if (node.is_constant()) {
      return graph_.literal(node->value(row), 1, node->type);
    }
    if (node->op == Op::Gather) {
      return at(node[0], node->map->at(row));
    }
    if (live_[node][row] == 0) {
      return graph_.literal(0, 1, node->type); // A constant factor or condition hides it.
    }
    if (reached_[node][row] != 0) {
      return rows_[node][row];
    }
    auto& [source, numbers] = data_[node->id];
    source = node;
    const auto [entry, is_new] = numbers.try_emplace(row, data_count_);
    data_count_ += is_new ? 1 : 0;
    return graph_.input(Array::Tape, entry->second, 1, node->type);
  }

  void record_data(const std::vector<Carried>& states) {
    Program known{states, {}};
    model_.data.resize(data_count_);
    int offset = 0;
    for (const auto& [id, entry] : data_) {
      const int first = offset;
      std::vector<int> rows;
      for (const auto& [row, number] : entry.second) {
        model_.data[number] = offset++;
        rows.push_back(row);
      }
      known.outputs.push_back(
          {Array::Record, first, gather(entry.first, listed_map(rows, entry.first->size))});
    }
    model_.known = compact_noise(drop_unused_states(known));
  }

private:
  bool is_built(Value node, int row) { return live_[node][row] != 0 && reached_[node][row] != 0; }

  Value input_row(Value node, int row) {
    const int index = index_of_slot_[node->offset + row];
    if (index < 0) {
      return graph_.literal(usual_[node->offset + row], 1, node->type);
    }
    return node->array == Array::Action ? model_.actions[index] : graph_.input(Array::Parameter, index, 1);
  }

  /// Models often clip an action to its box again, which would put a kink just where plans like to be.
  Value combine(Op op, std::vector<Value> operands) {
    for (int i = 0; i < 2 && (op == Op::Min || op == Op::Max); ++i) {
      if (operands[i]->is_input(Array::Action) && operands[1 - i].is_constant()) {
        const PlanSlot& slot = model_.slots[operands[i]->offset];
        const double limit = operands[1 - i]->value(0);
        if (op == Op::Min ? slot.upper <= limit : slot.lower >= limit) {
          return operands[i];
        }
      }
    }
    return graph_.apply(op, std::move(operands));
  }

  void build_rows(Value node) {
    const Transposed terms = is_reduction(node->op) ? transpose(*node->map) : Transposed();
    const Operation& info = operation(node->op);
    std::vector<Value>& rows = rows_[node];
    rows.resize(node->size);
    graph_.span = node->span;
    for (int row = 0; row < node->size; ++row) {
      if (!is_built(node, row)) {
        continue;
      }
      if (node->op == Op::Input) {
        rows[row] = input_row(node, row);
      } else if (node->op == Op::Stop || node->op == Op::Through) {
        rows[row] = at(node[0], row);
      } else if (is_reduction(node->op)) {
        rows[row] = graph_.literal(info.neutral, 1, node->type);
        for (int term = terms.starts[row]; term < terms.starts[row + 1]; ++term) {
          rows[row] = apply(info.combine, rows[row], at(node[0], terms.rows[term]));
        }
      } else {
        rows[row] = combine(node->op, map_to_vector(node->operands, [&](Value x) { return at(x, row); }));
      }
    }
  }

  GroundModel& model_;
  Graph& graph_;
  std::vector<Value> nodes_;
  NodeTable<RowMask> live_;
  NodeTable<RowMask> reached_;
  NodeTable<std::vector<Value>> rows_;
  /// By a node's id: the node, and the number of the datum that each of its rows is.
  std::map<int, std::pair<Value, std::map<int, int>>> data_;
  int data_count_ = 0;
  std::vector<int> index_of_slot_;
  std::vector<double> usual_;
};

/// Whether the constraint only repeats a side of an action's box.
bool is_box(const GroundConstraint& constraint, const std::vector<PlanSlot>& slots) {
  const Value holds = constraint.holds;
  if (!constraint.margin || constraint.equality || holds->operands.size() != 2) {
    return false;
  }
  // The most that a side can be, times `sign`.
  const auto most = [&](Value side, double sign) {
    const Value x = side->op == Op::Negate ? side[0] : side;
    sign = side == x ? sign : -sign;
    if (x->is_input(Array::Action)) {
      return std::max(sign * slots[x->offset].lower, sign * slots[x->offset].upper);
    }
    return x.is_constant() ? sign * x->value(0) : kInfinity;
  };
  const double excess = most(holds[0], 1) + most(holds[1], -1);
  return constraint.strict ? excess < 0 : excess <= 0;
}

std::vector<std::vector<int>> one_hot_groups(const Task& task) {
  std::map<int, std::vector<int>> by_first_slot;
  for (int i = 0; i < std::ssize(task.slots()); ++i) {
    const PlanSlot& slot = task.slots()[i];
    if (const Field& field = task.dynamics().action_encoding.fields()[slot.field];
        slot.kind == ValueKind::Object) {
      by_first_slot[slot.slot - (slot.slot - field.offset) % field.width].push_back(i);
    }
  }
  return map_to_vector(by_first_slot, [](const auto& entry) { return entry.second; });
}

} // namespace

std::vector<Value> GroundModel::roots() const {
  std::vector<Value> all = map_to_vector(states, &GroundState::next);
  all.insert(all.end(), {reward, terminal});
  for (const GroundConstraint& constraint : constraints) {
    all.insert(all.end(), {constraint.guard, constraint.margin ? constraint.margin : constraint.holds});
  }
  return all;
}

std::unique_ptr<GroundModel> ground_task(const Task& task, bool with_decoding) {
  const Dynamics& dynamics = task.dynamics();
  Program lifted{dynamics.states,
                 {{Array::Result, 0, dynamics.reward}, {Array::Result, 0, dynamics.terminal}}};
  if (work(lifted) > kMostLiftedWork) {
    return nullptr;
  }
  std::vector<Condition> conditions = dynamics.preconditions;
  conditions.push_back({within_max_nondef(task.model(), dynamics), task.model().max_nondef_span});
  const std::size_t preconditions = conditions.size();
  if (task.keeps_invariants()) {
    conditions.insert(conditions.end(), dynamics.invariants.begin(), dynamics.invariants.end());
  }
  const std::size_t first_condition = lifted.outputs.size();
  for (const Condition& condition : conditions) {
    lifted.outputs.push_back({Array::Result, 0, condition.holds});
  }
  const std::size_t first_range = lifted.outputs.size();
  for (const Value occurs : task.range_faults()) {
    lifted.outputs.push_back({Array::Result, 0, ~occurs});
  }
  const std::size_t first_decoded = lifted.outputs.size();
  if (with_decoding) {
    for (const Value action : decode_action(task.model(), dynamics, task.constraints(),
                                            parameter_inputs(dynamics), Decoding::Exact)) {
      lifted.outputs.push_back({Array::Record, 0, action});
    }
  }
  lifted = drop_unused_states(harden(lifted));

  auto model = std::make_unique<GroundModel>();
  Grounder grounder(task, lifted, *model);
  if (work(lifted) > kMostLiftedWork || !grounder.fits()) {
    return nullptr;
  }
  model->slots = task.slots();
  grounder.build(lifted.states);
  model->one_hot = one_hot_groups(task);
  model->reward = grounder.at(lifted.outputs[0].value, 0);
  model->terminal = grounder.at(lifted.outputs[1].value, 0);
  ConstraintSplitter splitter;
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    splitter.add({.guard = model->graph->literal(1, 1, ValueKind::Bool),
                  .holds = grounder.at(lifted.outputs[first_condition + i].value, 0),
                  .invariant = i >= preconditions});
  }
  model->constraints = splitter.take();
  ConstraintSplitter ranges;
  for (std::size_t i = first_range; i < first_decoded; ++i) {
    ranges.add({model->graph->literal(1, 1, ValueKind::Bool), grounder.at(lifted.outputs[i].value, 0)});
  }
  for (const GroundConstraint& range : ranges.take()) {
    model->constraints.emplace_back(range).is_range = true;
  }
  std::erase_if(model->constraints, [&](const GroundConstraint& each) { return is_box(each, task.slots()); });
  for (const PlanSlot& slot : with_decoding ? task.slots() : std::vector<PlanSlot>()) {
    model->decoded.push_back(grounder.at(lifted.outputs[first_decoded + slot.field].value,
                                         slot.slot - dynamics.actions[slot.field]->offset));
  }
  grounder.record_data(lifted.states);
  return model;
}

} // namespace gradplan
