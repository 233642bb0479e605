#include "engine/host_step.hpp"

#include <algorithm>

namespace gradplan {

HostStep::HostStep(const Program& program)
    : evaluator_(Program{{}, program.outputs}, StepEvaluator::Keep::Roots),
      uniform_(program.extent(Array::Uniform), 0.5), normal_(program.extent(Array::Normal)),
      record_(program.extent(Array::Record)), reads_state_(program.extent(Array::State) > 0) {}

void HostStep::run(std::span<const double> state, std::span<const double> choice) {
  evaluator_.bind(Array::State, state.data());
  evaluator_.bind(Array::Action, choice.data());
  evaluator_.bind(Array::Parameter, choice.data());
  evaluator_.bind(Array::Uniform, uniform_.data());
  evaluator_.bind(Array::Normal, normal_.data());
  evaluator_.bind(Array::Setting, settings_.data());
  evaluator_.run();
  evaluator_.write(Array::Result, results_.data());
  evaluator_.write(Array::Record, record_.data());
}

void HostStep::draw_noise(Random& random) {
  std::ranges::generate(uniform_, [&] { return random.uniform(); });
  std::ranges::generate(normal_, [&] { return random.normal(); });
}

} // namespace gradplan
