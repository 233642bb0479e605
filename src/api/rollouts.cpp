#include "engine/rollouts.hpp"

#include "compiler/model/non_fluents.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "core/float_mode.hpp"
#include "planner/execution/episodes.hpp"
#include "planner/execution/precision.hpp"

#include <gradplan/error.hpp>
#include <gradplan/rollouts.hpp>

#include <algorithm>

namespace gradplan {
namespace {

/// The `index`th run of `size` values.
template <class Values> auto part_of(Values& values, std::size_t index, std::size_t size) {
  return std::span(values).subspan(index * size, size);
}

void check_size(std::size_t size, std::size_t wanted, const std::string& what) {
  if (size != wanted) {
    throw Error(Error::Kind::Usage, "the batch needs " + std::to_string(wanted) + " values as " + what +
                                        ", but has " + std::to_string(size));
  }
}

void copy_real_slopes(const Encoding& encoding, std::span<const double> encoded, std::span<double> flat) {
  for (const Field& field : encoding.fields()) {
    if (field.kind == ValueKind::Real) {
      std::copy_n(encoded.begin() + field.offset, field.count, flat.begin() + field.flat_offset);
    }
  }
}

} // namespace

struct BatchSimulator::Impl {
  Impl(const Model& problem, Execution execution)
      : model(checked_model(with_own_series(problem))), dynamics(lower_model(*model, graph)),
        seed(stream_seed(execution.seed, Stream::Scoring)) {
    if (execution.precision == Precision::Auto) {
      execution.precision = choose_precision(Task(model, false), execution);
    }
    const DeviceKind named = named_device(execution);
    backend = Backend::open(named == DeviceKind::Auto ? DeviceKind::Cpu : named, execution);
  }

  void check(const RolloutBatch& batch) const {
    if (batch.count < 1 || batch.horizon < 1) {
      throw Error(Error::Kind::Usage, "a batch needs at least one rollout and one step");
    }
    const auto count = static_cast<std::size_t>(batch.count);
    check_size(batch.actions.size(), count * batch.horizon * model->default_action.size(), "actions");
    check_size(batch.starts.size(), batch.starts.empty() ? 0 : count * model->initial_state.size(), "starts");
    check_size(batch.first_steps.size(), batch.first_steps.empty() ? 0 : count, "first steps");
    if (std::ranges::any_of(batch.first_steps, [](int step) { return step < 0; })) {
      throw Error(Error::Kind::Usage, "a rollout cannot start before step 0");
    }
  }

  Rollouts& rollouts_for(const RolloutBatch& batch) {
    std::optional<Rollouts>& rollouts = batch.gradients ? with_gradients : without_gradients;
    if (!rollouts || (batch.gradients && batch.horizon > taped_steps)) {
      rollouts.emplace(backend, simulation_program(*model, dynamics), dynamics.action_encoding.size(),
                       RolloutOptions{batch.count, batch.gradients ? batch.horizon : 0});
      taped_steps = batch.gradients ? batch.horizon : taped_steps;
    }
    rollouts->load();
    return *rollouts;
  }

  static int first_step(const RolloutBatch& batch, int row) {
    return batch.first_steps.empty() ? 0 : batch.first_steps[row];
  }

  void write_inputs(const RolloutBatch& batch, int lanes) {
    const Encoding& encoding = dynamics.action_encoding;
    std::vector<double> start(dynamics.state_encoding.size() + 1);
    std::vector<double> sequence(std::size_t{1} * batch.horizon * encoding.size());
    starts.grow(backend, batch.count, std::ssize(start), lanes);
    actions.grow(backend, batch.count, kernel::kPlanHeader + std::ssize(sequence), lanes);
    for (int row = 0; row < batch.count; ++row) {
      const std::span<const double> state = batch.starts.empty()
                                                ? model->initial_state
                                                : part_of(batch.starts, row, model->initial_state.size());
      check_values(*model, dynamics.state_encoding, state, "state");
      encode_start(dynamics, state, first_step(batch, row), start);
      starts.write(row, 0, start);
      for (int step = 0; step < batch.horizon; ++step) {
        const auto action =
            part_of(batch.actions, std::size_t{1} * row * batch.horizon + step, encoding.flat_size());
        check_values(*model, encoding, action, "action");
        encoding.encode(action, part_of(sequence, step, encoding.size()));
      }
      actions.write(row, kernel::kPlanHeader, sequence);
    }
  }

  void read_totals(const RolloutBatch& batch, const Rollouts& rollouts, RolloutResults& results) const {
    for (int row = 0; row < batch.count; ++row) {
      const auto total = [&](kernel::Result result) { return rollouts.total(row, 0, result); };
      check_fault(*model, dynamics, total(kernel::FaultCode),
                  first_step(batch, row) + static_cast<int>(total(kernel::FaultStep)));
      const int survived = static_cast<int>(total(kernel::Alive));
      results.returns.push_back(total(kernel::Reward));
      results.steps.push_back(std::min(survived + 1, batch.horizon));
      results.terminated.push_back(survived < batch.horizon ? 1 : 0);
      results.illegal.push_back(static_cast<int>(total(kernel::Illegal)));
      results.broken.push_back(static_cast<int>(total(kernel::Broken)));
    }
  }

  void read_trajectories(const RolloutBatch& batch, const Rollouts& rollouts, RolloutResults& results) const {
    const RecordLayout layout(dynamics);
    const std::size_t states = dynamics.state_encoding.flat_size();
    const std::size_t observations = dynamics.observation_encoding.flat_size();
    results.rewards.resize(std::size_t{1} * batch.count * batch.horizon);
    results.states.resize(results.rewards.size() * states);
    results.observations.resize(results.rewards.size() * observations);
    std::vector<double> record(rollouts.plan().body.sizes.record);
    for (std::size_t at = 0; at < results.rewards.size(); ++at) {
      const auto row = static_cast<int>(at / batch.horizon);
      if (const auto step = static_cast<int>(at % batch.horizon); step < results.steps[row]) {
        rollouts.read_record(row, 0, step, record);
        results.rewards[at] = record[0];
        dynamics.observation_encoding.decode(std::span(record).subspan(layout.observation),
                                             part_of(results.observations, at, observations));
      }
      dynamics.state_encoding.decode(std::span(record).subspan(layout.next),
                                     part_of(results.states, at, states));
    }
  }

  void read_gradients(const RolloutBatch& batch, const Rollouts& rollouts, RolloutResults& results) const {
    const Encoding& encoding = dynamics.action_encoding;
    const std::size_t states = dynamics.state_encoding.flat_size();
    results.action_gradients.resize(batch.actions.size());
    results.start_gradients.resize(batch.count * states);
    std::vector<double> by_actions(std::size_t{1} * batch.horizon * encoding.size());
    std::vector<double> by_start(dynamics.state_encoding.size() + 1);
    for (int row = 0; row < batch.count; ++row) {
      rollouts.read_action_gradient(row, 0, 0, by_actions);
      for (int step = 0; step < results.steps[row]; ++step) {
        copy_real_slopes(encoding, part_of(by_actions, step, encoding.size()),
                         part_of(results.action_gradients, std::size_t{1} * row * batch.horizon + step,
                                 encoding.flat_size()));
      }
      rollouts.read_start_gradient(row, 0, by_start);
      copy_real_slopes(dynamics.state_encoding, by_start, part_of(results.start_gradients, row, states));
    }
  }

  std::shared_ptr<const CheckedModel> model;
  Graph graph;
  Dynamics dynamics;
  unsigned seed;
  Backend backend;
  std::optional<Rollouts> without_gradients;
  std::optional<Rollouts> with_gradients;
  int taped_steps = 0;
  TiledArray starts;
  TiledArray actions;
};

BatchSimulator::BatchSimulator(const Model& model, const Execution& execution) {
  const DefaultFloatMode mode;
  impl_ = std::make_unique<Impl>(model, execution);
}

BatchSimulator::BatchSimulator(BatchSimulator&& other) noexcept = default;
BatchSimulator& BatchSimulator::operator=(BatchSimulator&& other) noexcept = default;
BatchSimulator::~BatchSimulator() = default;

RolloutResults BatchSimulator::run(const RolloutBatch& batch) {
  const DefaultFloatMode mode;
  Impl& self = *impl_;
  self.check(batch);
  Rollouts& rollouts = self.rollouts_for(batch);
  self.write_inputs(batch, rollouts.plan().lanes());
  rollouts.run({.starts = &self.starts,
                .actions = &self.actions,
                .step_slots = self.dynamics.action_encoding.size(),
                .count = batch.count,
                .horizon = batch.horizon,
                .discount = self.model->discount,
                .seed = self.seed,
                .epoch = batch.noise,
                .common_noise = batch.common_noise,
                .recording = batch.trajectories ? kernel::Recording::AllRollouts : kernel::Recording::None});
  RolloutResults results;
  self.read_totals(batch, rollouts, results);
  if (batch.trajectories) {
    self.read_trajectories(batch, rollouts, results);
  }
  if (batch.gradients) {
    self.read_gradients(batch, rollouts, results);
  }
  return results;
}

} // namespace gradplan
