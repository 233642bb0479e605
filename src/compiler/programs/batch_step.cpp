#include "compiler/programs/batch_step.hpp"

#include "compiler/passes/relax.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "kernel/arguments.hpp"

namespace gradplan {
namespace {

Program with_given_columns(const Program& step, const Dynamics& dynamics, const std::vector<int>& columns) {
  const int count = static_cast<int>(columns.size());
  std::vector<int> place_of(dynamics.series->columns(), -1);
  for (int place = 0; place < count; ++place) {
    place_of[columns[place]] = place;
  }
  return rewrite(step, [&](Value node, std::vector<Value> operands) {
    const Value same = rebuild(node, std::move(operands));
    if (node->op != Op::Series) {
      return same;
    }
    std::vector<int> places(node->size);
    std::vector<double> is_given(node->size);
    for (int row = 0; row < node->size; ++row) {
      const int place = place_of[static_cast<int>(node[1]->value(row))];
      places[row] = std::max(place, 0);
      is_given[row] = place >= 0 ? 1 : 0;
    }
    const Value clock = node[0]->op == Op::Gather ? node[0][0] : node[0];
    const int offset = dynamics.action_encoding.size() + (clock->is_input(Array::State) ? 0 : count);
    Graph& graph = *node->graph;
    return select(graph.constant(std::move(is_given), ValueKind::Bool),
                  gather(graph.input(Array::Parameter, offset, count), listed_map(std::move(places), count)),
                  same);
  });
}

Program relaxed_step(Program step, const Dynamics& dynamics) {
  std::erase_if(step.outputs, [](const Output& output) {
    return output.array == Array::Result && output.offset != kernel::Reward;
  });
  step.outputs.push_back({Array::Result, kernel::Alive, step.outputs[0].value->graph->literal(1)});
  NodeTable<bool> varied;
  for (const Carried& state : dynamics.states) {
    varied[state.current] = state.current->offset != dynamics.state_encoding.clock();
  }
  return relax(step, {}, std::move(varied)).program;
}

} // namespace

Program batch_step(const CheckedModel& model, const Dynamics& dynamics, const BatchStepForm& form) {
  Program step = unhardened_program(model, dynamics);
  std::erase_if(step.outputs,
                [&](const Output& output) { return output.array == Array::Record && !form.records; });
  const Value alive = make_episode(dynamics).alive;
  for (Output& output : step.outputs) {
    if (output.array == Array::Record && (output.offset == 0 || !form.relaxed)) {
      output.value = select(alive, output.value, 0);
    }
  }
  // The columns are given last, so that they do not change what is relaxed.
  step = form.relaxed ? relaxed_step(step, dynamics) : harden(step);
  return compact_noise(
      drop_unused_states(form.columns.empty() ? step : with_given_columns(step, dynamics, form.columns)));
}

} // namespace gradplan
