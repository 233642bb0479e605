#include "planner/network/network_placement.hpp"

#include "planner/schedule/gpu_scaling.hpp"
#include "planner/schedule/placer.hpp"
#include "runtime/quick_timing.hpp"
#include "runtime/shards/network_squad.hpp"

namespace gradplan {
namespace {

/// The training of networks, as a `Placer` sees it. Their judging is sized to a tenth of their epochs on any
/// device, so only epochs are compared.
class NetworkPlacement {
public:
  using Loaded = NetworkKernels;

  NetworkPlacement(const Blueprint& blueprint, const Setup& setup) : blueprint_(blueprint), setup_(setup) {}

  [[nodiscard]] Prospect prospect() const {
    // Products of matrices run this many times faster than a step's own operations.
    constexpr double kProductPace = 4;
    constexpr double kGpuStepSeconds = 4e-6;
    constexpr double kGpuOperations = 2e13;
    constexpr double kLayersCompileSeconds = 2;
    constexpr double kCublasStartSeconds = 0.5;
    const NetworkJob& job = blueprint_.job();
    const Workload workload = expected_workload(blueprint_.task(), setup_);
    const double weights = job.shape.weights();
    const double step_seconds = kGpuStepSeconds + 6 * weights * job.networks * job.samples / kGpuOperations;
    return {.workload = workload,
            .is_brief = is_brief(work(blueprint_.training()) + weights / kProductPace, setup_, workload),
            .hoped_on_gpu = {job.horizon * step_seconds},
            .gpu_compile_seconds = kLayersCompileSeconds + likely_gpu_compile_seconds(blueprint_.training()),
            .gpu_library_seconds = kCublasStartSeconds};
  }

  [[nodiscard]] Logbook logbook() const {
    const NetworkJob& job = blueprint_.job();
    std::string policy = job.tf32 ? "tf32 network" : "network";
    for (const int width : job.shape.widths()) {
      policy += ' ' + std::to_string(width);
    }
    return {blueprint_.training(), setup_, {}, policy};
  }

  [[nodiscard]] std::unique_ptr<NetworkKernels> load(const Backend& backend) const {
    auto kernels = std::make_unique<NetworkKernels>(blueprint_, backend);
    kernels->load();
    return kernels;
  }

  void rehearse(NetworkKernels& trains, NetworkKernels& /*judges*/) const {
    trains.fill_for_timing(blueprint_);
    trains.trainer.run(trains.bank, blueprint_.job().networks, 0, 1);
  }

  double epoch_seconds(NetworkKernels& trains) const {
    // A GPU's first epoch also starts its library.
    if (trains.backend.kind == DeviceKind::Gpu) {
      rehearse(trains, trains);
    }
    trains.fill_for_timing(blueprint_);
    return quick_epoch_seconds(
        [&](int epochs) { trains.trainer.run(trains.bank, blueprint_.job().networks, 0, epochs); });
  }

  static double round_seconds(NetworkKernels& /*trains*/, NetworkKernels& /*judges*/) { return 0; }

  /// On an even share each.
  [[nodiscard]] std::vector<double> time_members(const std::shared_ptr<Fleet>& fleet) const {
    NetworkJob job = blueprint_.job();
    job.samples = fleet->divide_samples(job.networks, job.samples).front().samples;
    return time_networks(fleet, blueprint_.training(), job, blueprint_.start());
  }

  static Candidate predict(const NetworkKernels& one, const Candidate& on_one, int gpus) {
    return predict_networks_on_gpus(on_one, gpus, one);
  }

private:
  const Blueprint& blueprint_;
  const Setup& setup_;
};

} // namespace

Candidate predict_networks_on_gpus(const Candidate& on_one, int gpus, const NetworkKernels& one) {
  // An epoch is no shorter for fewer rollouts than give each multiprocessor a warp of them.
  const double filling = 32.0 * one.backend.device->info().processors;
  const NetworkJob& job = one.trainer.job();
  const int members = std::min(gpus, job.samples);
  const double rollouts = 1.0 * job.networks * job.samples;
  Candidate result = on_one;
  result.gpus = gpus;
  if (members > 1) {
    const auto bytes = static_cast<double>(job.networks * one.bank.stride() * one.backend.scalar_bytes());
    result.cost.epoch *= std::max(rollouts / members, filling) / std::max(rollouts, filling);
    result.cost.epoch += predicted_sum_seconds(bytes, members);
    result.setup_seconds += kNcclStartSeconds;
  }
  return result;
}

std::unique_ptr<NetworkKernels> place_networks(const Blueprint& blueprint, const Setup& setup,
                                               const OpenBackend& open) {
  const NetworkPlacement job(blueprint, setup);
  // What timing has left in the bank is overwritten as the networks enter.
  return Placer(job, setup, open).place().trains;
}

} // namespace gradplan
