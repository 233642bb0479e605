#include "compiler/programs/sweeps.hpp"

#include "compiler/passes/differentiate.hpp"

#include <algorithm>

namespace gradplan {

Sweeps make_sweeps(const Program& step, int parameters, bool with_reward) {
  Program backward = differentiate(step);
  std::vector<Output> written = backward.outputs;
  std::ranges::sort(written, {}, &Output::offset);
  written.push_back({Array::Gradient, parameters, {}});
  int covered = 0;
  for (const Output& output : written) {
    if (output.offset > covered) {
      backward.outputs.push_back(
          {Array::Gradient, covered, step.outputs[0].value->graph->literal(0, output.offset - covered)});
    }
    covered = output.offset + (output.value ? output.value->size : 0);
  }
  return split_at_tape({step.states, {step.outputs.begin() + (with_reward ? 0 : 1), step.outputs.end()}},
                       backward);
}

} // namespace gradplan
