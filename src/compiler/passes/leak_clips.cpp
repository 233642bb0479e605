#include "compiler/passes/leak_clips.hpp"

#include "kernel/arguments.hpp"

namespace gradplan {
namespace {

bool is_clip(Value node) {
  return (node->op == Op::Min || node->op == Op::Max) && node->type == ValueKind::Real;
}

/// Which operand is an action, perhaps clipped already, or -1.
int clipped_action(Value clip) {
  for (int i = 0; i < 2; ++i) {
    if (clip[i]->is_input(Array::Action) || (is_clip(clip[i]) && clipped_action(clip[i]) >= 0)) {
      return i;
    }
  }
  return -1;
}

/// Which operand varies while the other is a fixed limit, or -1.
int limited_operand(Value clip) {
  if (!is_clip(clip) || clip[0].is_constant() == clip[1].is_constant()) {
    return -1;
  }
  return clip[0].is_constant() ? 1 : 0;
}

} // namespace

Program leak_clips(const Program& program) {
  NodeTable<bool> clips_state;
  for (const Carried& state : program.states) {
    for (Value node = state.next; limited_operand(node) >= 0; node = node[limited_operand(node)]) {
      clips_state[node] = true;
    }
  }
  return rewrite(program, [&](Value node, std::vector<Value> operands) {
    const int free = clips_state[node] ? limited_operand(node) : (is_clip(node) ? clipped_action(node) : -1);
    if (free < 0) {
      return rebuild(node, std::move(operands));
    }
    return apply(node->op == Op::Min ? Op::LeakyMin : Op::LeakyMax, operands[free], operands[1 - free],
                 node->graph->input(Array::Setting, kernel::Leak, 1));
  });
}

} // namespace gradplan
