#include "planner/profile/device_bench.hpp"

#include "compiler/programs/episode.hpp"
#include "planner/recipe.hpp"

#include <algorithm>

namespace gradplan {
namespace {

std::string describe_mapping(const Backend& backend, const Trainer& trainer) {
  const Mapping& mapping = trainer.plan().body.mapping;
  const TrainingForm& form = trainer.form();
  const std::string lanes = std::to_string(mapping.lanes) + (form.shared_plan ? " samples" : " plans");
  std::string text;
  if (mapping.gpu) {
    text =
        lanes + " x " + std::to_string(mapping.workers) + " threads a " + (mapping.grid ? "grid" : "block");
    text += form.staged ? ", tape in shared memory" : "";
  } else {
    const int threads = backend.device->info().processors;
    text =
        lanes + " a vector, " + (threads > 1 ? "up to " + std::to_string(threads) + " threads" : "1 thread");
  }
  return text + (mapping.unrolled ? ", unrolled" : "") + (form.checkpoints ? ", checkpoints" : "");
}

} // namespace

DeviceBench::DeviceBench(const Task& task, const Setup& setup, const Program& step,
                         const std::function<Backend()>& open, const Sampler& sampler)
    : task_(task), setup_(setup), sampler_(sampler),
      start_(encode_start(task.dynamics(), task.model().initial_state)) {
  Backend backend;
  profile_.context_seconds = sampler_.once("context", [&] { backend = open(); });
  profile_.compile_seconds = sampler_.once("compile", [&] {
    kernels_ = prepare_kernels(task, setup, step, backend);
    profile_.was_cached = backend.device->is_cached(kernels_.trainer->plan().source);
    kernels_.trainer->load();
  });
  profile_.name = backend.device->info().name;
  profile_.mapping = describe_mapping(backend, *kernels_.trainer);
  start_varied_plans();
  profile_.first_run_seconds =
      sampler_.once("first run", [&] { kernels_.trainer->run(start_, setup.look_ahead, epoch_++, 1); });
  profile_.epoch = time_epochs("epochs", kernel::Cut::None, &profile_.epochs_per_launch);
  profile_.rollout_steps_per_second =
      1.0 * setup.plans * setup.samples * setup.look_ahead / profile_.epoch.median;
}

void DeviceBench::start_varied_plans() {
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

Timing DeviceBench::time_epochs(const std::string& name, kernel::Cut cut, int* count) {
  Trainer& trainer = *kernels_.trainer;
  const auto train = [&](int epochs) {
    trainer.run(start_, setup_.look_ahead, epoch_, epochs);
    epoch_ += epochs;
  };
  trainer.cut_epochs(cut);
  const Timing timing = sampler_.steady(name, train, count);
  trainer.cut_epochs(kernel::Cut::None);
  return timing;
}

Phases DeviceBench::phases() {
  const double whole = profile_.epoch.median;
  const double both = std::min(time_epochs("forward and backward", kernel::Cut::AfterBackward).median, whole);
  const double forward = std::min(time_epochs("forward", kernel::Cut::AfterForward).median, both);
  return {forward, both - forward, whole - both};
}

Timer DeviceBench::timer(const std::string& name) {
  return [this, name](const std::function<void(int)>& work) {
    return sampler_.median(name, [&] { work(setup_.look_ahead); });
  };
}

double DeviceBench::judging_seconds(Judge& judge, const RoundShape& round, const std::string& name) {
  sampler_.once("compile the judge", [&] { judge.rollouts().load(); });
  return Trial(task_, setup_, *kernels_.trainer, judge).judging_seconds(timer(name), round);
}

double DeviceBench::local_move_seconds(const RoundShape& round) {
  return Trial(task_, setup_, *kernels_.trainer, *kernels_.judge)
      .local_move_seconds(timer("local moves"), round);
}

double DeviceBench::single_step_seconds() {
  Trainer& trainer = *kernels_.trainer;
  const Outlook outlook{start_, 1, 1};
  return sampler_.median(
      "step", [&] { kernels_.judge->score(outlook, trainer.parameters(), 1, trainer.step_slots(), 1); });
}

std::vector<TransferProfile> DeviceBench::transfers() {
  const TiledArray& plans = kernels_.trainer->parameters();
  const Backend& backend = kernels_.backend;
  std::vector<TransferProfile> result;
  for (const auto& [name, values] : {std::pair{"plans", plans.padded_rows() * plans.slots()},
                                     {"state", std::max<std::int64_t>(std::ssize(start_), 1)}}) {
    std::vector<char> host(values * backend.scalar_bytes());
    const std::unique_ptr<Buffer> buffer = backend.device->allocate(host.size());
    const auto time = [&](const std::string& label, const std::function<void()>& copy) {
      result.push_back({label, std::ssize(host), sampler_.median(label, copy)});
    };
    time(std::string(name) + " to the GPU", [&] { buffer->upload(host.data(), host.size()); });
    time(std::string(name) + " from the GPU", [&] { buffer->download(host.data(), host.size()); });
  }
  return result;
}

} // namespace gradplan
