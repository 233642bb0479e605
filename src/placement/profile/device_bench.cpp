#include "placement/profile/device_bench.hpp"

#include <algorithm>

namespace gradplan {

DeviceBench::DeviceBench(const ProfiledJob& job, const std::function<Devices()>& open, const Sampler& sampler)
    : DeviceBench([&](const Backend&) { return job; }, open, sampler) {}

DeviceBench::DeviceBench(const std::function<ProfiledJob(const Backend&)>& job_on,
                         const std::function<Devices()>& open, const Sampler& sampler)
    : sampler_(sampler) {
  Devices devices;
  profile_.context_seconds = sampler_.once("context", [&] { devices = open(); });
  job_ = job_on(devices.backend);
  const TrainingJob& training = job_.training;
  profile_.compile_seconds = sampler_.once("compile", [&] {
    kernels_ = Kernels::make(devices, training);
    profile_.was_cached = devices.backend.device->is_cached(trainer().code().plan.source);
    kernels_.trainer->load();
  });
  profile_.name = devices.backend.device->info().name;
  profile_.plans = training.members;
  profile_.samples = training.samples;
  profile_.mapping = describe_mapping();
  job_.fill(*kernels_.trainer);
  profile_.first_run_seconds = sampler_.once(
      "first run", [&] { kernels_.trainer->train({job_.start, training.members, epoch_++, 1}); });
  profile_.epoch = time_epochs("epochs", kernel::Cut::None, &profile_.epochs_per_launch);
  profile_.rollout_steps_per_second =
      1.0 * training.members * training.samples * training.horizon / profile_.epoch.median;
}

/// Such as "16 plans a vector, 1 thread, unrolled".
std::string DeviceBench::describe_mapping() const {
  const TrainerCode& code = trainer().code();
  const Mapping& mapping = code.plan.body.mapping;
  const std::string tile = std::to_string(mapping.lanes) + ' ' + code.lanes;
  const int threads = trainer().backend().device->info().processors;
  if (mapping.gpu) {
    const std::string each = mapping.thread_lanes > 1 ? ", " + std::to_string(mapping.thread_lanes) + ' ' +
                                                            code.lanes + " a thread"
                                                      : "";
    return tile + " x " + std::to_string(mapping.workers) + " threads a " +
           (mapping.grid ? "grid" : "block") + each + code.notes;
  }
  return tile + " a vector, " + (threads > 1 ? "up to " + std::to_string(threads) + " threads" : "1 thread") +
         code.notes;
}

Timing DeviceBench::time_epochs(const std::string& name, kernel::Cut cut, int* count) {
  const auto run = [&](int epochs) {
    kernels_.trainer->train({job_.start, job_.training.members, epoch_, epochs, cut});
    epoch_ += epochs;
  };
  return sampler_.steady(name, run, count);
}

std::vector<EpochPhase> DeviceBench::phases() {
  const auto until = [&](const char* name, kernel::Cut cut) {
    return EpochPhase{name, time_epochs(std::string("through ") + name, cut).median};
  };
  std::vector ends{until("forward", kernel::Cut::AfterForward),
                   until("backward", kernel::Cut::AfterBackward)};
  if (job_.training.network) {
    ends.push_back(until("weight gradient", kernel::Cut::AfterGradient));
  }
  ends.push_back({"update", profile_.epoch.median});
  for (std::size_t phase = ends.size() - 1; phase > 0; --phase) {
    ends[phase - 1].seconds = std::min(ends[phase - 1].seconds, ends[phase].seconds);
    ends[phase].seconds -= ends[phase - 1].seconds;
  }
  return ends;
}

Timer DeviceBench::timer(const std::string& name) {
  return [this, name](const std::function<void(int)>& work) {
    return sampler_.median(name, [&] { work(job_.start.horizon); });
  };
}

double DeviceBench::evaluation_seconds(DeviceBench& evaluates) {
  if (!job_.round.evaluates()) {
    return 0;
  }
  Evaluator& evaluator = *evaluates.kernels_.evaluator;
  // Released output calls evaluation "judge".
  sampler_.once("compile the judge", [&] { evaluator.load(); });
  return RoundTiming(job_, *kernels_.trainer, evaluator)
      .evaluation_seconds(timer(&evaluates == this ? "judge" : "judge on the CPU"));
}

double DeviceBench::local_move_seconds() {
  return RoundTiming(job_, *kernels_.trainer, *kernels_.evaluator).local_move_seconds(timer("local moves"));
}

std::optional<double> DeviceBench::single_step_seconds() {
  if (job_.training.network) {
    return std::nullopt;
  }
  const Start start{job_.start.state};
  return sampler_.median("step", [&] { kernels_.trainer->evaluate(*kernels_.evaluator, {start}); });
}

std::vector<TransferProfile> DeviceBench::transfers() {
  const Backend& backend = trainer().backend();
  const TiledArray& rows = kernels_.trainer->parameters();
  const auto trained = job_.training.network ? std::pair("networks", job_.training.members * rows.slots())
                                             : std::pair("plans", rows.padded_rows() * rows.slots());
  std::vector<TransferProfile> result;
  for (const auto& [name, values] :
       {trained, {"state", std::max<std::int64_t>(std::ssize(job_.start.state) - 1, 1)}}) {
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
