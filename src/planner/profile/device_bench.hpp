#pragma once

#include "planner/placement.hpp"
#include "planner/profile/sampler.hpp"
#include "planner/schedule/trial.hpp"

namespace gradplan {

/// The parts of one epoch, in seconds.
struct Phases {
  double forward = 0;
  double backward = 0;
  double update = 0;
};

/// A job's kernels on one device, under the stopwatch.
class DeviceBench {
public:
  /// Opens the device, compiles the trainer and times its epoch. `step` is the training program.
  DeviceBench(const Task& task, const Setup& setup, const Program& step, const std::function<Backend()>& open,
              const Sampler& sampler);

  [[nodiscard]] const DeviceProfile& profile() const { return profile_; }
  Kernels& kernels() { return kernels_; }

  /// The differences between epochs that are cut short after each phase.
  Phases phases();
  /// Judging and selection by any device's judge, of this device's plans.
  double judging_seconds(Judge& judge, const RoundShape& round, const std::string& name);
  double local_move_seconds(const RoundShape& round);
  /// One step of one rollout in the exact model, as a launch of its own.
  double single_step_seconds();
  std::vector<TransferProfile> transfers();

private:
  void start_varied_plans();
  Timing time_epochs(const std::string& name, kernel::Cut cut, int* count = nullptr);
  Timer timer(const std::string& name);

  const Task& task_;
  const Setup& setup_;
  Sampler sampler_;
  std::vector<double> start_;
  Kernels kernels_;
  DeviceProfile profile_;
  unsigned epoch_ = 0;
};

} // namespace gradplan
