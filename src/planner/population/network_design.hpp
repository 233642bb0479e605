#pragma once

#include "core/random.hpp"
#include "engine/training_job.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// The networks that a task and the options call for, and the job of training them.
class NetworkDesign {
public:
  /// The task must be reactive. Throws if the options make no sense.
  NetworkDesign(const Task& task, const Setup& setup);

  [[nodiscard]] const TrainingJob& job() const { return job_; }
  /// With the batch of a setup that has been widened since.
  [[nodiscard]] TrainingJob job_for(const Setup& sized) const;

  /// Takes the default action, as far as the bounds allow, whatever it reads.
  [[nodiscard]] const Network& no_op() const { return no_op_; }
  /// Random hidden layers under outputs that hardly move. Its actions start a share `offset` of the way
  /// from the default to the middle of their range, and `reach` stretches the ranges that are guesses.
  [[nodiscard]] Network draw(double offset, double reach, Random& random) const;
  /// A network that was trained for the same fluents, perhaps with other non-fluents, as one of these.
  [[nodiscard]] Network adapt(const Network& saved) const;
  /// Whether `adapt` leaves every weight in its place.
  [[nodiscard]] bool has_same_slots(const Network& saved) const;
  /// Which features are booleans.
  [[nodiscard]] const std::vector<bool>& flags() const { return flags_; }

private:
  void add_inputs(std::span<const double> start);
  void set_heads(Network& network, double offset, double reach) const;

  const Task& task_;
  TrainingJob job_;
  std::vector<bool> flags_;
  /// For each slot, a natural size for its actions.
  std::vector<double> spans_;
  Network no_op_;
};

} // namespace gradplan
