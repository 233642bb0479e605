// Checks a batch's values, and lays them out for its kernel.

#include "api/batch_kernel.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "planner/execution/episodes.hpp"

#include <cmath>

namespace gradplan {
namespace {

bool are_reals(const Encoding& encoding) {
  return std::ranges::all_of(encoding.fields(),
                             [](const Field& field) { return field.kind == ValueKind::Real; });
}

/// Only reals and relaxed values have slopes, and an enum has no one place for its own.
void encode_seeds(const Encoding& encoding, std::span<const double> seeds, std::size_t step,
                  std::span<double> encoded) {
  for (const Field& field : encoding.fields()) {
    if (!seeds.empty() && field.kind != ValueKind::Object) {
      std::copy_n(part_of(seeds, step, encoding.flat_size()).begin() + field.flat_offset, field.count,
                  encoded.begin() + field.offset);
    }
  }
}

} // namespace

/// `values` are any number of flat vectors.
void BatchKernel::check(const Encoding& encoding, std::span<const double> values, const char* what) const {
  if (are_reals(encoding) && std::ranges::none_of(values, [](double value) { return std::isnan(value); })) {
    return;
  }
  for (std::size_t at = 0; at < values.size(); at += encoding.flat_size()) {
    check_values(model_, encoding, values.subspan(at, encoding.flat_size()), what, form_.relaxed);
  }
}

void BatchKernel::write_starts(const RolloutBatch& batch) {
  check(dynamics_.state_encoding, batch.starts, "state");
  row_.resize(dynamics_.state_encoding.size() + 1);
  starts_.grow(backend_, batch.count, std::ssize(row_), rollouts_.plan().lanes());
  for (int row = 0; row < batch.count; ++row) {
    const std::span<const double> state =
        batch.starts.empty() ? model_.initial_state : part_of(batch.starts, row, model_.initial_state.size());
    encode_start(dynamics_, state, first_step(batch, row), row_);
    starts_.write(row, 0, row_);
  }
}

void BatchKernel::write_parameters(const RolloutBatch& batch) {
  const Encoding& encoding = dynamics_.action_encoding;
  row_.resize(std::size_t{1} * batch.horizon * parameters_);
  plans_.grow(backend_, batch.count, kernel::kPlanHeader + std::ssize(row_), rollouts_.plan().lanes());
  if (is_flat_) {
    if (!plans_.write_rows(kernel::kPlanHeader, std::ssize(row_), batch.actions) || !are_reals(encoding)) {
      check(encoding, batch.actions, "action");
    }
    return;
  }
  check(encoding, batch.actions, "action");
  const std::size_t given = columns_.size();
  for (int row = 0; row < batch.count; ++row) {
    const std::size_t first = std::size_t{1} * row * batch.horizon;
    // Given values hold past their end, as a series does.
    const auto value = [&](int step, std::size_t place) {
      return batch.non_fluent_values.empty()
                 ? model_.series->at(columns_[place], first_step(batch, row) + step)
                 : part_of(batch.non_fluent_values, first + std::min(step, batch.horizon - 1), given)[place];
    };
    for (int step = 0; step < batch.horizon; ++step) {
      const std::span<double> own = part_of(row_, step, parameters_);
      encoding.encode(part_of(batch.actions, first + step, encoding.flat_size()), own);
      for (std::size_t place = 0; place < given * (reads_next_ ? 2 : 1); ++place) {
        own[encoding.size() + place] = place < given ? value(step, place) : value(step + 1, place - given);
      }
    }
    plans_.write(row, kernel::kPlanHeader, row_);
  }
}

void BatchKernel::write_seeds(const RolloutBatch& batch) {
  const RecordLayout layout(dynamics_);
  const int width = rollouts_.plan().body.sizes.record + 1;
  row_.assign(std::size_t{1} * batch.horizon * width, 0);
  seeds_.grow(backend_, batch.count, std::ssize(row_), rollouts_.plan().lanes());
  for (int row = 0; row < batch.count; ++row) {
    for (int step = 0; step < batch.horizon; ++step) {
      const std::size_t at = std::size_t{1} * row * batch.horizon + step;
      const std::span<double> own = part_of(row_, step, width);
      own.front() = batch.reward_seeds.empty() ? 0 : batch.reward_seeds[at];
      encode_seeds(dynamics_.state_encoding, batch.state_seeds, at, own.subspan(layout.next));
      encode_seeds(dynamics_.observation_encoding, batch.observation_seeds, at,
                   own.subspan(std::min(layout.observation, width)));
      own.back() = 1;
    }
    seeds_.write(row, 0, row_);
  }
}

} // namespace gradplan
