#pragma once

#include "planner/random.hpp"
#include "planner/setup.hpp"
#include "runtime/network/network_kernel.hpp"

namespace gradplan {

/// The networks that a task and the options call for, and the programs that they run in.
class Blueprint {
public:
  /// The task must be reactive. Throws if the options make no sense.
  Blueprint(const Task& task, const Setup& setup);

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const NetworkJob& job() const { return job_; }
  [[nodiscard]] const Program& training() const { return training_; }
  [[nodiscard]] const Program& judging() const { return judging_; }
  /// The encoded initial state, and what a network reads there.
  [[nodiscard]] const std::vector<double>& start() const { return start_; }
  [[nodiscard]] const std::vector<double>& first_features() const { return first_features_; }
  [[nodiscard]] bool is_flag(int input) const { return flags_[input % flags_.size()]; }

  /// Takes the default action, as far as the bounds allow, whatever it reads.
  [[nodiscard]] const Network& idle() const { return idle_; }
  /// Random hidden layers under outputs that hardly move. Its actions start a share `boldness` of the way
  /// from the default to the middle of their range, and `reach` stretches the ranges that are guesses.
  [[nodiscard]] Network draw(double boldness, double reach, Random& random) const;
  /// A network that was trained for the same fluents, perhaps with other non-fluents, as one of these.
  [[nodiscard]] Network adapt(const Network& saved) const;

private:
  void add_inputs();
  void set_heads(Network& network, double boldness, double reach) const;

  const Task& task_;
  NetworkJob job_;
  Program training_;
  Program judging_;
  std::vector<double> start_;
  std::vector<double> first_features_;
  std::vector<bool> flags_;
  /// For each slot, a natural size for its actions.
  std::vector<double> spans_;
  Network idle_;
};

} // namespace gradplan
