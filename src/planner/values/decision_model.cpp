#include "planner/values/decision_model.hpp"

#include "compiler/programs/episode.hpp"
#include "core/places.hpp"
#include "planner/values/constants.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// Over a few steps of listed actions, the root of the mean square of each state's moves, where it moves.
std::vector<double> typical_moves(DecisionModel& model) {
  constexpr int kSteps = 32;
  const int lanes = model.lanes();
  Tile states(model.size(), lanes);
  Tile parameters(TileStep::kFirstParameter + model.actions.parameters(), lanes);
  std::vector<double> squares(model.size());
  std::vector<int> moves(model.size());
  Random random(0);
  for (int step = 0; step < kSteps; ++step) {
    for (int lane = 0; lane < lanes; ++lane) {
      if (step % (kSteps / 4) == 0) {
        states.set_lane(lane, model.origin);
      }
      parameters.set_lane(lane, model.actions.row(random.below(model.actions.listed())),
                          TileStep::kFirstParameter);
    }
    model.sampled->run_lanes(states, parameters, step);
    for (int i = 0; i < model.size() * lanes; ++i) {
      const float next = model.sampled->record(0, DecisionStep::Next)[i];
      if (const double move = next - std::exchange(states[0][i], next); move != 0 && std::isfinite(move)) {
        squares[i / lanes] += move * move;
        ++moves[i / lanes];
      }
    }
  }
  std::ranges::transform(squares, moves, squares.begin(),
                         [](double sum, int count) { return count > 0 ? std::sqrt(sum / count) : 1; });
  return squares;
}

} // namespace

const char* why_no_decision_model(const Task& task, const DecisionStep& transition, bool needs_f64) {
  if (transition.size() == 0 || task.slots().empty()) {
    return "no state, or no action, affects the reward";
  }
  if (transition.size() > kLearner.most_states || std::ssize(task.slots()) > kLearner.most_parameters) {
    return "the problem has over 2,000 state or action values";
  }
  // The steps are in f32, which loses nothing of bools.
  return needs_f64 && std::ranges::count(transition.is_flag, 0) > 0 ? "its numbers are to be in f64"
                                                                    : nullptr;
}

DecisionModel::DecisionModel(const Task& task, DecisionStep given, const Backend* cpu)
    : transition(std::move(given)), actions(task),
      expected(cpu != nullptr
                   ? TileStep(in_f32(*cpu), transition.expected, actions.parameters(), kActions.rows_at_once)
                   : TileStep(transition.expected, size(), actions.parameters(), kActions.rows_at_once)),
      series(task.dynamics().series), discount(task.model().discount),
      numbers(static_cast<double>(std::ranges::count(transition.is_flag, 0)) / std::max(size(), 1)),
      origin(size()), units(size(), 1) {
  transition.compact(encode_start(task.dynamics(), task.model().initial_state), origin);
}

ValueNetwork DecisionModel::adopt(const ValueFunction& function) {
  const std::vector<int> rows = places(transition.slots, function.slots);
  for (int slot = 0; slot < size(); ++slot) {
    if (rows[slot] >= 0) {
      origin[slot] = function.origin[rows[slot]];
      units[slot] = function.units[rows[slot]];
    }
  }
  ValueNetwork network(transition.parts);
  network.assign(function.weights, rows);
  return network;
}

void DecisionModel::prepare_sampling(const Backend& cpu) {
  sampled = std::make_unique<TileStep>(in_f32(cpu), transition.sampled, actions.parameters(), 1);
  const std::vector<double> moves = typical_moves(*this);
  for (int slot = 0; slot < size(); ++slot) {
    units[slot] = transition.is_flag[slot] != 0 ? 1 : static_cast<float>(1 / moves[slot]);
  }
}

std::span<Feature> DecisionModel::features(const float* slots, int lane, std::span<Feature> room) const {
  const std::ptrdiff_t stride = lanes();
  std::size_t count = 0;
  for (int slot = 0, end = size(); slot < end; ++slot) {
    const float value = slots[slot * stride + lane];
    room[count] = {slot, value};
    count += value != origin[slot] ? 1 : 0;
  }
  for (Feature& each : room.first(count)) {
    each.value = feature(each.index, each.value);
  }
  return room.first(count);
}

} // namespace gradplan
