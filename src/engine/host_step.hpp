#pragma once

#include "compiler/ir/step_evaluator.hpp"
#include "core/random.hpp"
#include "kernel/arguments.hpp"

namespace gradplan {

/// One step of a program on the host, in f64, with its own noise, settings and outputs.
class HostStep {
public:
  explicit HostStep(const Program& program);

  /// Both are encoded. `choice` serves as the action or as the parameters, whichever the program reads.
  void run(std::span<const double> state, std::span<const double> choice);
  void draw_noise(Random& random);

  [[nodiscard]] bool is_noisy() const { return !uniform_.empty() || !normal_.empty(); }
  [[nodiscard]] bool reads_state() const { return reads_state_; }
  [[nodiscard]] double result(kernel::Result which) const { return results_[which]; }
  [[nodiscard]] std::span<const double> record() const { return record_; }
  double& setting(kernel::Setting which) { return settings_[which]; }

private:
  StepEvaluator evaluator_;
  std::vector<double> uniform_;
  std::vector<double> normal_;
  std::vector<double> record_;
  bool reads_state_;
  std::array<double, kernel::kSettingCount> settings_{};
  std::array<double, kernel::kResultCount> results_{};
};

} // namespace gradplan
