#pragma once

#include "placement/profile/sampler.hpp"
#include "placement/round_timing.hpp"

namespace gradplan {

/// A job as the profiler needs it.
struct ProfiledJob : PlacementJob {
  /// Gives a trainer's members typical values, and a rate to train at.
  std::function<void(Trainer&)> fill;
};

/// A part of one epoch.
struct EpochPhase {
  const char* name;
  double seconds = 0;
};

/// A job's kernels on some devices, and their timings.
class DeviceBench {
public:
  /// Opens the devices, compiles the trainer, and times its epoch.
  DeviceBench(const ProfiledJob& job, const std::function<Devices()>& open, const Sampler& sampler);
  /// For a job that depends on its device.
  DeviceBench(const std::function<ProfiledJob(const Backend&)>& job_on, const std::function<Devices()>& open,
              const Sampler& sampler);

  [[nodiscard]] const ProfiledJob& job() const { return job_; }
  [[nodiscard]] const DeviceProfile& profile() const { return profile_; }
  [[nodiscard]] const Trainer& trainer() const { return *kernels_.trainer; }
  [[nodiscard]] const Evaluator& evaluator() const { return *kernels_.evaluator; }

  /// The differences between epochs that are cut short after each phase.
  std::vector<EpochPhase> phases();
  /// Evaluation and selection of what is trained here, by the evaluator of this bench or of another.
  double evaluation_seconds(DeviceBench& evaluates);
  double local_move_seconds();
  /// One step of one plan in the exact model, as a launch of its own.
  std::optional<double> single_step_seconds();
  std::vector<TransferProfile> transfers();

private:
  [[nodiscard]] std::string describe_mapping() const;
  Timing time_epochs(const std::string& name, kernel::Cut cut, int* count = nullptr);
  Timer timer(const std::string& name);

  ProfiledJob job_;
  Sampler sampler_;
  Kernels kernels_;
  DeviceProfile profile_;
  unsigned epoch_ = 0;
};

} // namespace gradplan
