#include "planner/network/network_placement.hpp"
#include "planner/profile/device_bench.hpp"

namespace gradplan {
namespace {

class NetworkBench final : public DeviceBench {
public:
  NetworkBench(const Task& task, const Setup& setup, const Sampler& sampler)
      : DeviceBench(task, setup, sampler), blueprint_(task, setup) {}

  [[nodiscard]] const Sweeps& sweeps() const override { return kernels_->trainer.kernel().sweeps(); }
  [[nodiscard]] const KernelPlan& training() const override { return kernels_->trainer.kernel().plan(); }
  [[nodiscard]] const KernelPlan& judging() const override { return kernels_->rollouts.kernel().plan(); }

  std::vector<EpochPhase> phases() override {
    using Extent = NetworkTrainer::Extent;
    const auto until = [&](const char* name, Extent extent) {
      kernels_->trainer.cut_epochs(extent);
      const double seconds = time_epochs(std::string("through ") + name).median;
      kernels_->trainer.cut_epochs(Extent::Whole);
      return EpochPhase{name, seconds};
    };
    return differences({until("forward", Extent::Forward), until("backward", Extent::Backward),
                        until("weight gradient", Extent::Gradient)});
  }

  double judging_seconds(const RoundShape& round) override {
    sampler_.once("compile the judge", [&] { kernels_->rollouts.load(); });
    return sampler_.median("judge", [&] {
      kernels_->rollouts.run(kernels_->bank, {0, setup_.plans, round.judged_samples, task_.model().discount});
    });
  }

  [[nodiscard]] Candidate predict(const Candidate& on_one, int gpus,
                                  const RoundShape& /*round*/) const override {
    return predict_networks_on_gpus(on_one, gpus, *kernels_);
  }

private:
  void prepare() override { kernels_ = std::make_unique<NetworkKernels>(blueprint_, backend()); }
  void load() override { kernels_->trainer.load(kernels_->bank); }
  void fill_for_timing() override { kernels_->fill_for_timing(blueprint_); }

  void train(unsigned first_epoch, int epochs) override {
    kernels_->trainer.run(kernels_->bank, setup_.plans, first_epoch, epochs);
  }

  [[nodiscard]] std::string describe_mapping() const override {
    if (backend().kind != DeviceKind::Gpu) {
      return describe_teams("samples") + ", layers fused";
    }
    return describe_teams("samples") +
           (kernels_->trainer.kernel().is_stepwise() ? ", layers by cuBLAS"
                                                     : ", layers fused, their gradient by cuBLAS") +
           (blueprint_.job().tf32 ? " in TF32" : "");
  }

  [[nodiscard]] std::pair<const char*, std::int64_t> trained() const override {
    return {"networks", setup_.plans * kernels_->bank.stride()};
  }

  Blueprint blueprint_;
  std::unique_ptr<NetworkKernels> kernels_;
};

} // namespace

std::unique_ptr<DeviceBench> make_network_bench(const Task& task, const Setup& setup,
                                                const Sampler& sampler) {
  return std::make_unique<NetworkBench>(task, setup, sampler);
}

} // namespace gradplan
