#include "planner/schedule/logbook.hpp"

#include "compiler/emit/support.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/system/files.hpp"
#include "runtime/system/resources.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace gradplan {
namespace {

template <class... Numbers> std::string listed(Numbers... numbers) {
  return ((std::to_string(static_cast<long long>(numbers)) + ' ') + ...);
}

CacheKey describe_machine() {
  return {"placement", identify_processor().name, environment_variable("CUDA_VISIBLE_DEVICES")};
}

CacheKey describe_kernels(const CacheKey& machine, const Program& step, const Setup& setup,
                          const std::string& policy) {
  const PlanOptions& options = setup.options;
  return {machine.digest(),
          to_string(step),
          policy,
          kernel_support("train.hpp"),
          kernel_support("sweeps.hpp"),
          listed(setup.plans, setup.samples, setup.look_ahead, setup.rule, options.objective.kind,
                 options.mode == Mode::Hindsight, options.execution.precision)};
}

} // namespace

Logbook::Logbook(const Program& step, const Setup& setup, const RoundShape& round, const std::string& policy)
    : machine_(describe_machine()), kernels_(describe_kernels(machine_, step, setup, policy)),
      usage_(listed(setup.options.execution.threads > 0 ? setup.options.execution.threads : usable_cores(),
                    round.judged_samples, round.selects, round.local_moves)) {}

std::optional<std::pair<double, double>> Logbook::read(const CacheKey& key) const {
  std::array<double, 2> numbers{};
  const std::optional<std::string> bytes = cache_.get(key);
  if (!bytes || bytes->size() != sizeof numbers) {
    return std::nullopt;
  }
  std::memcpy(numbers.data(), bytes->data(), sizeof numbers);
  return std::pair(numbers[0], numbers[1]);
}

void Logbook::write(const CacheKey& key, double first, double second) {
  const std::array numbers{first, second};
  cache_.put(key, {reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
}

CacheKey Logbook::cost_key(Schedule schedule, int gpus) const {
  return {kernels_.digest(), usage_, listed(schedule, gpus)};
}

std::optional<Cost> Logbook::cost(Schedule schedule, int gpus) const {
  const auto entry = read(cost_key(schedule, gpus));
  return entry ? std::optional(Cost{entry->first, entry->second}) : std::nullopt;
}

void Logbook::record_cost(Schedule schedule, const Cost& cost, int gpus) {
  write(cost_key(schedule, gpus), cost.epoch, cost.round);
}

CacheKey Logbook::share_key(const std::string& model, int shares) const {
  return {kernels_.digest(), "share", model, listed(shares)};
}

std::optional<double> Logbook::share_seconds(const std::string& model, int shares) const {
  const auto entry = read(share_key(model, shares));
  return entry ? std::optional(entry->first) : std::nullopt;
}

void Logbook::record_share_seconds(const std::string& model, int shares, double seconds) {
  write(share_key(model, shares), seconds, 0);
}

bool Logbook::gpu_is_compiled() const {
  return cache_.get(kernels_).has_value();
}

void Logbook::record_gpu_compiled() {
  if (!gpu_is_compiled()) {
    cache_.put(kernels_, "compiled");
  }
}

/// The better of the last two, so that one start from a cold disk does not keep jobs off the GPU.
double Logbook::gpu_start_seconds() const {
  const auto last = read(machine_);
  return last ? std::min(last->first, last->second) : kUsualGpuStartSeconds;
}

void Logbook::record_gpu_start(double seconds) {
  // Anything quicker found a context that this process already had.
  constexpr double kLeastStartSeconds = 0.02;
  if (seconds >= kLeastStartSeconds) {
    const auto last = read(machine_);
    write(machine_, seconds, last ? last->first : kUsualGpuStartSeconds);
  }
}

} // namespace gradplan
