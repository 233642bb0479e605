// Reads what a batch's kernel has left.

#include "api/batch_kernel.hpp"
#include "compiler/programs/simulation.hpp"
#include "planner/execution/episodes.hpp"

namespace gradplan {
namespace {

void copy_slopes(const Encoding& encoding, bool relaxed, std::span<const double> encoded,
                 std::span<double> flat) {
  for (const Field& field : encoding.fields()) {
    if (field.is_continuous(relaxed)) {
      std::copy_n(encoded.begin() + field.offset, field.count, flat.begin() + field.flat_offset);
    }
  }
}

} // namespace

void BatchKernel::read_totals(const RolloutBatch& batch, RolloutResults& results) const {
  for (int row = 0; row < batch.count; ++row) {
    const auto total = [&](kernel::Result result) { return rollouts_.total(row, 0, result); };
    check_fault(model_, dynamics_, total(kernel::FaultCode),
                first_step(batch, row) + static_cast<int>(total(kernel::FaultStep)));
    const int survived = static_cast<int>(total(kernel::Alive));
    results.returns.push_back(total(kernel::Reward));
    results.steps.push_back(std::min(survived + 1, batch.horizon));
    results.terminated.push_back(survived < batch.horizon ? 1 : 0);
    results.illegal.push_back(static_cast<int>(total(kernel::Illegal)));
    results.broken.push_back(static_cast<int>(total(kernel::Broken)));
  }
}

void BatchKernel::read_trajectories(const RolloutBatch& batch, RolloutResults& results) const {
  const RecordLayout layout(dynamics_);
  const std::size_t states = dynamics_.state_encoding.flat_size();
  const std::size_t observations = dynamics_.observation_encoding.flat_size();
  results.rewards.resize(std::size_t{1} * batch.count * batch.horizon);
  results.states.resize(results.rewards.size() * states);
  results.observations.resize(results.rewards.size() * observations);
  std::vector<double> record(rollouts_.plan().body.sizes.record);
  for (std::size_t at = 0; at < results.rewards.size(); ++at) {
    const auto row = static_cast<int>(at / batch.horizon);
    if (const auto step = static_cast<int>(at % batch.horizon); step < results.steps[row]) {
      rollouts_.read_record(row, 0, step, record);
      results.rewards[at] = record[0];
      dynamics_.observation_encoding.decode(std::span(record).subspan(layout.observation),
                                            part_of(results.observations, at, observations));
    }
    dynamics_.state_encoding.decode(std::span(record).subspan(layout.next),
                                    part_of(results.states, at, states));
  }
}

void BatchKernel::read_gradients(const RolloutBatch& batch, RolloutResults& results) {
  const Encoding& encoding = dynamics_.action_encoding;
  const std::size_t states = dynamics_.state_encoding.flat_size();
  const std::size_t given = columns_.size();
  results.action_gradients.resize(batch.actions.size());
  results.start_gradients.resize(batch.count * states);
  results.series_gradients.resize(given * batch.count * batch.horizon);
  results.non_fluent_gradients.resize(given * batch.count);
  std::vector<double> by_start(dynamics_.state_encoding.size() + 1);
  for (int row = 0; row < batch.count; ++row) {
    rollouts_.read_start_gradient(row, 0, by_start);
    copy_slopes(dynamics_.state_encoding, form_.relaxed, by_start,
                part_of(results.start_gradients, row, states));
  }
  row_.resize(std::size_t{1} * batch.horizon * parameters_);
  if (is_flat_ && std::ranges::all_of(encoding.fields(), [&](const Field& field) {
        return field.is_continuous(form_.relaxed);
      })) {
    rollouts_.read_action_gradients(results.action_gradients);
    for (int row = 0; row < batch.count; ++row) {
      std::ranges::fill(part_of(results.action_gradients, row, row_.size())
                            .subspan(std::size_t{1} * results.steps[row] * parameters_),
                        0);
    }
    return;
  }
  for (int row = 0; row < batch.count; ++row) {
    const std::size_t first = std::size_t{1} * row * batch.horizon;
    rollouts_.read_action_gradient(row, 0, 0, row_);
    for (int step = 0; step < results.steps[row]; ++step) {
      const std::span<const double> own = part_of(row_, step, parameters_);
      copy_slopes(encoding, form_.relaxed, own,
                  part_of(results.action_gradients, first + step, encoding.flat_size()));
      for (std::size_t slot = 0; slot < given * (reads_next_ ? 2 : 1); ++slot) {
        const std::size_t place = slot % given;
        const int read_at = std::min(step + (slot < given ? 0 : 1), batch.horizon - 1);
        part_of(results.series_gradients, first + read_at, given)[place] += own[encoding.size() + slot];
        part_of(results.non_fluent_gradients, row, given)[place] += own[encoding.size() + slot];
      }
    }
  }
}

} // namespace gradplan
