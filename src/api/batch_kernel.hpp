#pragma once

#include "compiler/programs/batch_step.hpp"
#include "engine/rollouts.hpp"

#include <gradplan/rollouts.hpp>

namespace gradplan {

/// What of a batch decides its kernel.
struct BatchForm {
  explicit BatchForm(const RolloutBatch& batch);
  bool operator==(const BatchForm&) const = default;

  bool relaxed;
  bool gradients;
  bool seeded;
  bool records;
  std::vector<std::size_t> non_fluents;
};

/// Runs the batches of one form, whose arrays have the right sizes.
class BatchKernel {
public:
  /// It is mapped for as many rollouts as this batch has, and has a tape for as many steps.
  BatchKernel(const CheckedModel& model, const Backend& backend, const RolloutBatch& batch);

  [[nodiscard]] const BatchForm& form() const { return form_; }
  [[nodiscard]] bool fits(const RolloutBatch& batch) const {
    return !form_.gradients || batch.horizon <= taped_steps_;
  }
  RolloutResults run(const RolloutBatch& batch, unsigned seed);

private:
  // batch_inputs.cpp
  void check(const Encoding& encoding, std::span<const double> values, const char* what) const;
  void write_starts(const RolloutBatch& batch);
  void write_parameters(const RolloutBatch& batch);
  void write_seeds(const RolloutBatch& batch);

  // batch_results.cpp
  void read_totals(const RolloutBatch& batch, RolloutResults& results) const;
  void read_trajectories(const RolloutBatch& batch, RolloutResults& results) const;
  void read_gradients(const RolloutBatch& batch, RolloutResults& results);

  BatchForm form_;
  int taped_steps_;
  Backend backend_;
  /// The batch's non-fluents are among its series.
  CheckedModel model_;
  Graph graph_;
  Dynamics dynamics_;
  std::vector<int> columns_;
  Program step_;
  /// Of a step, and whether they hold the non-fluents of the next step too.
  bool reads_next_;
  int parameters_;
  /// Whether a step's parameters are just its flat action.
  bool is_flat_;
  Rollouts rollouts_;
  TiledArray starts_;
  TiledArray plans_;
  TiledArray seeds_;
  std::vector<double> row_;
};

/// The `index`th run of `size` values.
template <class Values> auto part_of(Values& values, std::size_t index, std::size_t size) {
  return std::span(values).subspan(index * size, size);
}

inline int first_step(const RolloutBatch& batch, int row) {
  return batch.first_steps.empty() ? 0 : batch.first_steps[row];
}

} // namespace gradplan
