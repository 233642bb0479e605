#include "compiler/programs/episode.hpp"
#include "planner/profile/device_bench.hpp"
#include "planner/schedule/gpu_scaling.hpp"
#include "planner/schedule/trial.hpp"
#include "planner/search/recipe.hpp"

namespace gradplan {
namespace {

class PlanBench final : public DeviceBench {
public:
  PlanBench(const Task& task, const Setup& setup, const Sampler& sampler)
      : DeviceBench(task, setup, sampler), step_(task.training({setup.options.relax}).program),
        start_(encode_start(task.dynamics(), task.model().initial_state)) {}

  [[nodiscard]] const Sweeps& sweeps() const override { return kernels_.trainer->sweeps(); }
  [[nodiscard]] const KernelPlan& training() const override { return kernels_.trainer->plan(); }
  [[nodiscard]] const KernelPlan& judging() const override { return kernels_.judge->rollouts().plan(); }

  std::vector<EpochPhase> phases() override {
    const auto until = [&](const char* name, kernel::Cut cut) {
      kernels_.trainer->cut_epochs(cut);
      const double seconds = time_epochs(std::string("through ") + name).median;
      kernels_.trainer->cut_epochs(kernel::Cut::None);
      return EpochPhase{name, seconds};
    };
    return differences(
        {until("forward", kernel::Cut::AfterForward), until("backward", kernel::Cut::AfterBackward)});
  }

  double judging_seconds(const RoundShape& round) override {
    return time_judge(*kernels_.judge, round, "judge");
  }

  std::optional<double> judging_seconds_on(DeviceBench& other, const RoundShape& round) override {
    return time_judge(*dynamic_cast<PlanBench&>(other).kernels_.judge, round, "judge on the CPU");
  }

  double local_move_seconds(const RoundShape& round) override {
    return Trial(task_, setup_, *kernels_.trainer, *kernels_.judge)
        .local_move_seconds(timer("local moves"), round);
  }

  std::optional<double> single_step_seconds() override {
    Trainer& trainer = *kernels_.trainer;
    const Outlook outlook{start_, 1, 1};
    return sampler_.median(
        "step", [&] { kernels_.judge->score(outlook, trainer.parameters(), 1, trainer.step_slots(), 1); });
  }

  [[nodiscard]] Candidate predict(const Candidate& on_one, int gpus, const RoundShape& round) const override {
    return predict_on_gpus(on_one, gpus, step_, *kernels_.trainer, backend(), round);
  }

private:
  void prepare() override { kernels_ = prepare_kernels(task_, setup_, step_, backend()); }
  void load() override { kernels_.trainer->load(); }
  void fill_for_timing() override;

  void train(unsigned first_epoch, int epochs) override {
    kernels_.trainer->run(start_, setup_.look_ahead, first_epoch, epochs);
  }

  [[nodiscard]] std::string describe_mapping() const override {
    const TrainingForm& form = kernels_.trainer->form();
    return describe_teams(form.shared_plan ? "samples" : "plans") +
           (form.staged ? ", tape in shared memory" : "") +
           (training().body.mapping.unrolled ? ", unrolled" : "") + (form.checkpoints ? ", checkpoints" : "");
  }

  [[nodiscard]] std::pair<const char*, std::int64_t> trained() const override {
    const TiledArray& plans = kernels_.trainer->parameters();
    return {"plans", plans.padded_rows() * plans.slots()};
  }

  Timer timer(const std::string& name) {
    return [this, name](const std::function<void(int)>& work) {
      return sampler_.median(name, [&] { work(setup_.look_ahead); });
    };
  }

  double time_judge(Judge& judge, const RoundShape& round, const std::string& name) {
    sampler_.once("compile the judge", [&] { judge.rollouts().load(); });
    return Trial(task_, setup_, *kernels_.trainer, judge).judging_seconds(timer(name), round);
  }

  Program step_;
  std::vector<double> start_;
  Kernels kernels_;
};

void PlanBench::fill_for_timing() {
  Trainer& trainer = *kernels_.trainer;
  const std::vector<PlanSlot>& slots = task_.slots();
  const std::vector<double> rates(slots.size(), *setup_.options.learning_rate);
  const Recipe recipe;
  Random random(stream_seed(setup_.options.execution.seed, Stream::Choices));
  std::vector<double> steps(slots.size() * setup_.look_ahead);
  for (int plan = 0; plan < setup_.plans; ++plan) {
    for (std::size_t slot = 0; slot < slots.size(); ++slot) {
      const auto [lower, upper] = slots[slot].start_range();
      for (std::size_t at = slot; at < steps.size(); at += slots.size()) {
        steps[at] = random.between(lower, upper);
      }
    }
    trainer.parameters().write(plan, trainer.slot_of(0), steps);
    trainer.set_rates(plan, rates);
    for (const auto& [setting, value] : {std::pair{kernel::Sharpness, recipe.sharpness},
                                         {kernel::Hardness, recipe.hardness},
                                         {kernel::Sampling, recipe.sampling},
                                         {kernel::Discount, task_.model().discount}}) {
      trainer.settings().set(plan, setting, value);
    }
  }
}

} // namespace

std::unique_ptr<DeviceBench> make_plan_bench(const Task& task, const Setup& setup, const Sampler& sampler) {
  return std::make_unique<PlanBench>(task, setup, sampler);
}

} // namespace gradplan
