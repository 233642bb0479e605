#include "compiler/ground/known_data.hpp"

#include <algorithm>

namespace gradplan {

KnownData::KnownData(const GroundModel& model)
    : model_(model), evaluator_(model.known, StepEvaluator::Keep::Roots),
      uniform_(model.known.extent(Array::Uniform)), normal_(model.known.extent(Array::Normal)),
      zeros_(std::max(model.known.extent(Array::Action), model.known.extent(Array::Parameter))),
      record_(model.data.size()) {}

void KnownData::step(Columns& data, int lane, Random* random) {
  std::ranges::generate(uniform_, [&] { return random != nullptr ? random->uniform() : 0.5; });
  std::ranges::generate(normal_, [&] { return random != nullptr ? random->normal() : 0.0; });
  evaluator_.bind(Array::Uniform, uniform_.data());
  evaluator_.bind(Array::Normal, normal_.data());
  evaluator_.bind(Array::Action, zeros_.data());
  evaluator_.bind(Array::Parameter, zeros_.data());
  evaluator_.run();
  evaluator_.write(Array::Record, record_.data());
  evaluator_.commit();
  for (std::size_t i = 0; i < record_.size(); ++i) {
    data[i][lane] = record_[model_.data[i]];
  }
}

void KnownData::fill(std::span<const double> state, int horizon, Columns& data) {
  start(state);
  for (int lane = 0; lane < horizon && !record_.empty(); ++lane) {
    step(data, lane);
  }
}

} // namespace gradplan
