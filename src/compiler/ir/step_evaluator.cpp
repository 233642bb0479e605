#include "compiler/ir/step_evaluator.hpp"

#include <algorithm>

namespace gradplan {
namespace {

void evaluate_node(const Node& node, std::vector<double>& rows, const std::vector<int>& targets,
                   const double* const* operands, const int* steps) {
  const Operation& info = operation(node.op);
  if (is_rowwise(node.op)) {
    info.evaluate(rows.data(), static_cast<int>(rows.size()), operands, steps);
    return;
  }
  if (node.op == Op::Gather) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = operands[0][steps[0] == 0 ? 0 : targets[row]];
    }
    return;
  }
  std::ranges::fill(rows, info.neutral);
  const auto fold = [&](auto combine) {
    const double* terms = operands[0];
    const int step = steps[0];
    for (std::size_t term = 0; term < targets.size(); ++term) {
      rows[targets[term]] = combine(rows[targets[term]], terms[term * step]);
    }
  };
  switch (info.combine) {
  case Op::Add: fold([](double a, double b) { return a + b; }); break;
  case Op::Multiply: fold([](double a, double b) { return a * b; }); break;
  case Op::Max:
  case Op::Or: fold([](double a, double b) { return std::max(a, b); }); break;
  default: fold([](double a, double b) { return std::min(a, b); });
  }
}

} // namespace

std::vector<double> evaluate_constant(const Node& node) {
  std::array<const double*, 3> operands{};
  std::array<int, 3> steps{};
  bool uniform = !is_reduction(node.op);
  for (std::size_t i = 0; i < node.operands.size(); ++i) {
    operands[i] = node.operands[i]->values.data();
    steps[i] = node.operands[i]->values.size() == 1 ? 0 : 1;
    uniform = uniform && steps[i] == 0;
  }
  std::vector<double> rows(uniform ? 1 : node.size);
  const std::vector<int> targets = node.map && !uniform ? node.map->targets() : std::vector<int>();
  evaluate_node(node, rows, targets, operands.data(), steps.data());
  return rows;
}

StepEvaluator::StepEvaluator(Program program) : program_(std::move(program)) {
  const std::vector<Value> nodes = program_.nodes();
  position_.resize(nodes.empty() ? 0 : nodes.back()->id + 1);
  instructions_.reserve(nodes.size());
  for (const Value node : nodes) {
    position_[node->id] = static_cast<int>(instructions_.size());
    Instruction& instruction = instructions_.emplace_back();
    instruction.node = node;
    instruction.rows = node.is_constant() ? node->values : std::vector<double>(node->size);
    instruction.targets = node->map ? node->map->targets() : std::vector<int>();
    for (std::size_t i = 0; i < node->operands.size(); ++i) {
      const std::vector<double>& rows = instructions_[position_[node->operands[i]->id]].rows;
      instruction.operands[i] = rows.data();
      instruction.steps[i] = rows.size() == 1 ? 0 : 1;
    }
  }
  for (const Carried& state : program_.states) {
    instructions_[position_[state.current->id]].state_offset = static_cast<int>(state_.size());
    state_.resize(state_.size() + state.current->size);
  }
}

void StepEvaluator::start(const double* encoded) {
  auto to = state_.begin();
  for (const Carried& state : program_.states) {
    for (int row = 0; row < state.current->size; ++row) {
      *to++ = state.slots.empty() ? 0 : encoded[state.slots[row]];
    }
  }
}

void StepEvaluator::run(Value replaced, std::span<const double> rows) {
  for (Instruction& instruction : instructions_) {
    const Node& node = *instruction.node.operator->();
    if (instruction.node == replaced) {
      std::ranges::copy(rows, instruction.rows.begin());
    } else if (node.op == Op::Input) {
      const double* from = instruction.state_offset >= 0
                               ? &state_[instruction.state_offset]
                               : inputs_[static_cast<int>(node.array)] + node.offset;
      std::copy_n(from, node.size, instruction.rows.begin());
    } else if (node.op != Op::Constant) {
      evaluate_node(node, instruction.rows, instruction.targets, instruction.operands.data(),
                    instruction.steps.data());
    }
  }
}

double StepEvaluator::at(Value node, int row) const {
  const std::vector<double>& rows = instructions_[position_[node->id]].rows;
  return rows[rows.size() == 1 ? 0 : row];
}

void StepEvaluator::write(Array array, double* to) const {
  for (const Output& output : program_.outputs) {
    for (int row = 0; output.array == array && row < output.value->size; ++row) {
      to[output.offset + row] = at(output.value, row);
    }
  }
}

void StepEvaluator::commit() {
  auto to = state_.begin();
  for (const Carried& state : program_.states) {
    for (int row = 0; row < state.current->size; ++row) {
      *to++ = at(state.next, row);
    }
  }
}

void StepEvaluator::save(double* to) const {
  std::ranges::copy(state_, to);
}

void StepEvaluator::restore(const double* from) {
  std::copy_n(from, state_.size(), state_.begin());
}

} // namespace gradplan
