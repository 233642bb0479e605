#include "planner/execution/recording.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/task.hpp"
#include "core/float_mode.hpp"
#include "engine/host_step.hpp"

#include <gradplan/error.hpp>
#include <gradplan/rollouts.hpp>

#include <algorithm>

namespace gradplan {
namespace {

std::size_t step_values(const CheckedModel& model, bool details) {
  const std::size_t detailed =
      2 * model.default_action.size() + model.observation_size + model.intermediate_size;
  return model.initial_state.size() + model.default_action.size() + 1 + (details ? detailed : 0);
}

/// Reads the record of a `bounds_program`.
std::vector<Range> read_ranges(const Encoding& encoding, std::span<const double> record) {
  std::vector<Range> ranges(encoding.flat_size());
  for (const Field& field : encoding.fields()) {
    for (int ground = 0; ground < field.count; ++ground) {
      const int slot = field.offset + ground;
      ranges[field.flat_offset + ground] = field.kind == ValueKind::Object
                                               ? Range{0, field.width - 1.0}
                                               : Range{record[slot], record[encoding.size() + slot]};
    }
  }
  return ranges;
}

std::vector<Range> invariant_bounds(const CheckedModel& model) {
  Graph graph;
  const Dynamics space = lower_state_space(model, graph);
  HostStep bounds(bounds_program(space));
  bounds.run({}, {});
  return read_ranges(space.action_encoding, bounds.record());
}

} // namespace

std::vector<Range> state_bounds(const Model& model) {
  const DefaultFloatMode mode;
  return invariant_bounds(*checked_model(model));
}

std::vector<Range> action_bounds(const Model& model) {
  const DefaultFloatMode mode;
  const Task task(checked_model(model), false);
  const Encoding& encoding = task.dynamics().action_encoding;
  std::vector<double> record(std::size_t{2} * encoding.size());
  for (std::size_t i = 0; const Field& field : encoding.fields()) {
    const auto& [box, now] = task.constraints().bounds[i++];
    for (int slot = 0; slot < field.size(); ++slot) {
      record[field.offset + slot] = box.lower->values[slot % box.lower->values.size()];
      record[encoding.size() + field.offset + slot] = box.upper->values[slot % box.upper->values.size()];
    }
  }
  return read_ranges(encoding, record);
}

int recorded_episodes(const CheckedModel& model, int horizon, const EvaluationOptions& options) {
  if (options.trajectories < 0) {
    throw Error(Error::Kind::Usage, "the number of trajectories cannot be negative");
  }
  const std::size_t room =
      options.trajectory_limit / (step_values(model, options.details) * std::max(horizon, 1));
  return static_cast<int>(std::min<std::size_t>(room, options.trajectories));
}

void read_details(const CheckedModel& model, const Dynamics& dynamics, std::span<const double> record,
                  Step& step) {
  const RecordLayout layout(dynamics);
  const auto read = [&](const Encoding& encoding, int offset, std::vector<double>& flat) {
    flat.resize(encoding.flat_size());
    if (!flat.empty()) {
      encoding.decode(record.subspan(offset), flat);
    }
  };
  read(dynamics.observation_encoding, layout.observation, step.observation);
  read({model, Role::Intermediate}, layout.intermediate, step.intermediate);
}

void add_bounds(const CheckedModel& model, const Dynamics& dynamics, Evaluation& evaluation) {
  evaluation.state_bounds = invariant_bounds(model);
  HostStep bounds(bounds_program(dynamics));
  for (Trajectory& trajectory : evaluation.trajectories) {
    for (int number = 0; Step & step : trajectory.steps) {
      bounds.run(encode_start(dynamics, step.state, number++), {});
      step.action_bounds = read_ranges(dynamics.action_encoding, bounds.record());
    }
  }
}

} // namespace gradplan
