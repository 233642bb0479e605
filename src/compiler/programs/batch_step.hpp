#pragma once

#include "compiler/lower/dynamics.hpp"

namespace gradplan {

/// The step of a batch of rollouts whose actions are given.
struct BatchStepForm {
  bool relaxed = false;
  /// Whether it has a record; see `RecordLayout`.
  bool records = false;
  /// The columns of the model's series that are read from parameters instead.
  std::vector<int> columns;
};

/// Its parameters are the encoded action, the columns' values at this step, and if the invariants or the
/// terminations read them, their values at the next. A relaxed step has no results but its reward, and stays
/// alive. An exact one records zeros once it has terminated.
Program batch_step(const CheckedModel& model, const Dynamics& dynamics, const BatchStepForm& form);

} // namespace gradplan
