#include "compiler/ir/step_evaluator.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Few enough that a block of each node of a stage fits the cache, and enough to hide the cost of a call.
/// With a power of two, loads would wait for stores at the same offset of another page.
constexpr int kBlockRows = 192;

int rows_visited(const Node& node) {
  return is_reduction(node.op) ? node.map->from : node.size;
}

/// Does `count` rows, or terms of a reduction, from `first` on. The pointers are to those, but for a gather's
/// source and a reduction's result, which are whole.
inline void evaluate_node(const Node& node, const Operation& info, const MapRuns& runs, double* rows,
                          const double* const* operands, int first, int count) {
  if (node.op == Op::Series) {
    std::transform(operands[0], operands[0] + count, operands[1], rows,
                   [&](double clock, double column) { return node.graph->series->at(clock, column); });
  } else if (is_rowwise(node.op)) {
    info.evaluate(rows, count, operands);
  } else if (node.op == Op::Gather) {
    runs.gather(operands[0], rows, first, count);
  } else {
    std::fill_n(rows, first == 0 ? node.size : 0, info.neutral);
    runs.reduce(info.combine, operands[0], rows, first, count);
  }
}

} // namespace

std::vector<double> evaluate_constant(const Node& node) {
  const bool uniform = !is_reduction(node.op) &&
                       std::ranges::all_of(node.operands, [](Value x) { return x->values.size() == 1; });
  if (uniform && node.op == Op::Gather) {
    return node.operands[0]->values;
  }
  const int count = uniform ? 1 : rows_visited(node);
  std::array<std::vector<double>, 3> repeated;
  std::array<const double*, 3> operands{};
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    const std::vector<double>& values = node.operands[i]->values;
    if (values.size() == 1) {
      repeated[i].assign(count, values[0]);
    }
    operands[i] = (values.size() == 1 ? repeated[i] : values).data();
  }
  std::vector<double> rows(uniform ? 1 : node.size);
  evaluate_node(node, operation(node.op), node.map ? MapRuns(*node.map) : MapRuns(), rows.data(),
                operands.data(), 0, count);
  return rows;
}

StepEvaluator::StepEvaluator(Program program, Keep keep) : program_(std::move(program)) {
  const std::vector<Value> nodes = program_.nodes();
  rows_.resize(nodes.empty() ? 0 : nodes.back()->id + 1);
  allocate(nodes, divide_into_stages(nodes), keep);
  std::vector<int> state_offsets(rows_.size(), -1);
  for (const Carried& state : program_.states) {
    state_offsets[state.current->id] = static_cast<int>(state_.size());
    state_.resize(state_.size() + state.current->size);
  }
  const auto is_whole = [&](Value node) { return std::ssize(rows_of(node)) >= node->size; };
  for (Stage& stage : stages_) {
    for (Instruction& instruction : stage.instructions) {
      const Value node = instruction.node;
      instruction.rows = rows_[node->id].data();
      instruction.advance = is_whole(node) && !is_reduction(node->op) ? 1 : 0;
      instruction.state_offset = state_offsets[node->id];
      for (int i = 0; i < std::ssize(node->operands); ++i) {
        instruction.operands[i] = rows_of(node[i]).data();
        instruction.operand_advances[i] = is_whole(node[i]) && node->op != Op::Gather ? 1 : 0;
      }
    }
  }
}

/// Returns each node's stage by its id, and -1 for constants. Nodes of at most one block can always share
/// one.
std::vector<int> StepEvaluator::divide_into_stages(const std::vector<Value>& nodes) {
  std::vector<int> stage_of(rows_.size(), -1);
  for (const Value node : nodes) {
    if (node.is_constant()) {
      continue;
    }
    const int count = rows_visited(*node.operator->());
    const auto is_unfinished = [&](Value operand) {
      return stage_of[operand->id] + 1 == std::ssize(stages_) &&
             (node->op == Op::Gather || is_reduction(operand->op));
    };
    if (stages_.empty() || stages_.back().count != std::max(count, kBlockRows) ||
        (count > kBlockRows && std::ranges::any_of(node->operands, is_unfinished))) {
      stages_.push_back({{}, std::max(count, kBlockRows)});
    }
    stage_of[node->id] = static_cast<int>(stages_.size()) - 1;
    stages_.back().instructions.push_back(
        {node, &operation(node->op), count, node->map ? MapRuns(*node->map) : MapRuns()});
  }
  return stage_of;
}

void StepEvaluator::allocate(const std::vector<Value>& nodes, const std::vector<int>& stage_of, Keep keep) {
  std::vector<bool> is_whole(rows_.size());
  for (const Value node : keep == Keep::Roots ? program_.roots() : nodes) {
    is_whole[node->id] = !node.is_constant();
  }
  for (const Value node : nodes) {
    is_whole[node->id] = is_whole[node->id] || is_reduction(node->op);
    for (const Value operand : node->operands) {
      is_whole[operand->id] = is_whole[operand->id] || node->op == Op::Gather ||
                              (!operand.is_constant() && stage_of[operand->id] != stage_of[node->id]);
    }
  }
  for (const Value node : nodes) {
    if (node->values.size() <= 1) {
      rows_[node->id].assign(is_whole[node->id] ? node->size : std::min(node->size, kBlockRows),
                             node.is_constant() ? node->values[0] : 0);
    }
  }
}

const std::vector<double>& StepEvaluator::rows_of(Value node) const {
  return node->values.size() > 1 ? node->values : rows_[node->id];
}

void StepEvaluator::start(const double* encoded) {
  auto to = state_.begin();
  for (const Carried& state : program_.states) {
    for (int row = 0; row < state.current->size; ++row) {
      *to++ = state.slots.empty() ? 0 : encoded[state.slots[row]];
    }
  }
}

inline void StepEvaluator::run_block(const Instruction& instruction, int first) const {
  const Node& node = *instruction.node.operator->();
  const int count = std::min(instruction.count - first, kBlockRows);
  double* rows = instruction.rows + std::ptrdiff_t{first} * instruction.advance;
  if (node.op == Op::Input) {
    const double* from = instruction.state_offset >= 0 ? state_.data() + instruction.state_offset
                                                       : inputs_[static_cast<int>(node.array)] + node.offset;
    std::copy_n(from + first, count, rows);
  } else if (first == 0) {
    evaluate_node(node, *instruction.info, instruction.runs, rows, instruction.operands.data(), 0, count);
  } else {
    std::array<const double*, 3> operands = instruction.operands;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      operands[i] += std::ptrdiff_t{first} * instruction.operand_advances[i];
    }
    evaluate_node(node, *instruction.info, instruction.runs, rows, operands.data(), first, count);
  }
}

void StepEvaluator::run(Value replaced, std::span<const double> rows) {
  for (const Stage& stage : stages_) {
    for (int first = 0; first < stage.count; first += kBlockRows) {
      for (const Instruction& instruction : stage.instructions) {
        if (instruction.node != replaced) {
          run_block(instruction, first);
        } else if (first == 0) {
          std::ranges::copy(rows, instruction.rows);
        }
      }
    }
  }
}

void StepEvaluator::run_rounded() {
  for (const Stage& stage : stages_) {
    for (int first = 0; first < stage.count; first += kBlockRows) {
      for (const Instruction& instruction : stage.instructions) {
        run_block(instruction, first);
        const int count = is_reduction(instruction.node->op)
                              ? instruction.node->size
                              : std::min(instruction.count - first, kBlockRows);
        for (double& value :
             std::span(instruction.rows + std::ptrdiff_t{first} * instruction.advance, count)) {
          value = static_cast<float>(value);
        }
      }
    }
  }
}

double StepEvaluator::at(Value node, int row) const {
  return node.is_constant() ? node->value(row) : rows_[node->id][row];
}

void StepEvaluator::copy_rows(Value node, double* to) const {
  if (node->values.size() == 1 || node->size == 1) {
    std::fill_n(to, node->size, at(node));
  } else {
    std::ranges::copy(rows_of(node), to);
  }
}

void StepEvaluator::write(Array array, double* to) const {
  for (const Output& output : program_.outputs) {
    if (output.array == array) {
      copy_rows(output.value, to + output.offset);
    }
  }
}

void StepEvaluator::commit() {
  double* to = state_.data();
  for (const Carried& state : program_.states) {
    copy_rows(state.next, to);
    to += state.current->size;
  }
}

void StepEvaluator::save(double* to) const {
  std::ranges::copy(state_, to);
}

void StepEvaluator::restore(const double* from) {
  std::copy_n(from, state_.size(), state_.begin());
}

} // namespace gradplan
