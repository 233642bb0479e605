#pragma once

#include "planner/profile/sampler.hpp"
#include "planner/schedule/forecast.hpp"
#include "planner/schedule/placement.hpp"

namespace gradplan {

/// A part of one epoch.
struct EpochPhase {
  const char* name;
  double seconds = 0;
};

/// A job's kernels on one back end, under the stopwatch.
class DeviceBench {
public:
  /// Opens the device, compiles the trainer of plans or of networks, and times its epoch.
  static std::unique_ptr<DeviceBench> measure(const Task& task, const Setup& setup,
                                              const std::function<Backend()>& open, const Sampler& sampler);
  virtual ~DeviceBench() = default;

  [[nodiscard]] const DeviceProfile& profile() const { return profile_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] virtual const Sweeps& sweeps() const = 0;
  [[nodiscard]] virtual const KernelPlan& training() const = 0;
  [[nodiscard]] virtual const KernelPlan& judging() const = 0;

  /// The differences between epochs that are cut short after each phase.
  virtual std::vector<EpochPhase> phases() = 0;
  /// Judging and selection.
  virtual double judging_seconds(const RoundShape& round) = 0;
  /// The same by another device's judge, if it can judge what is trained here.
  virtual std::optional<double> judging_seconds_on(DeviceBench& /*other*/, const RoundShape& /*round*/) {
    return std::nullopt;
  }
  virtual double local_move_seconds(const RoundShape& /*round*/) { return 0; }
  /// One step of one rollout in the exact model, as a launch of its own, if there can be one.
  virtual std::optional<double> single_step_seconds() { return std::nullopt; }
  [[nodiscard]] virtual Candidate predict(const Candidate& on_one, int gpus,
                                          const RoundShape& round) const = 0;
  std::vector<TransferProfile> transfers();

protected:
  DeviceBench(const Task& task, const Setup& setup, const Sampler& sampler)
      : task_(task), setup_(setup), sampler_(sampler) {}

  virtual void prepare() = 0;
  virtual void load() = 0;
  virtual void fill_for_timing() = 0;
  virtual void train(unsigned first_epoch, int epochs) = 0;
  [[nodiscard]] virtual std::string describe_mapping() const = 0;
  /// What is trained, and how many values it has.
  [[nodiscard]] virtual std::pair<const char*, std::int64_t> trained() const = 0;

  /// Such as "16 plans a vector, 1 thread", where `lanes` is "plans".
  [[nodiscard]] std::string describe_teams(const char* lanes) const;
  Timing time_epochs(const std::string& name, int* count = nullptr);
  /// From the times of epochs that end after each phase but the last.
  [[nodiscard]] std::vector<EpochPhase> differences(std::vector<EpochPhase> ends) const;

  const Task& task_;
  const Setup& setup_;
  Sampler sampler_;

private:
  Backend backend_;
  DeviceProfile profile_;
  unsigned epoch_ = 0;
};

std::unique_ptr<DeviceBench> make_plan_bench(const Task& task, const Setup& setup, const Sampler& sampler);
std::unique_ptr<DeviceBench> make_network_bench(const Task& task, const Setup& setup, const Sampler& sampler);

} // namespace gradplan
