#include "placement/timing_cache.hpp"

#include "compiler/emit/support.hpp"
#include "core/files.hpp"
#include "core/resources.hpp"
#include "runtime/cpu/processor.hpp"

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

CacheKey describe_kernels(const CacheKey& machine, const TrainingJob& job, Precision precision) {
  std::string policy;
  for (const int width : job.network ? job.network->shape.widths() : std::vector<int>()) {
    policy += listed(width, job.network->tf32);
  }
  return {machine.digest(),
          to_string(job.step),
          policy,
          kernel_support("train.hpp"),
          kernel_support("sweeps.hpp"),
          listed(job.members, job.samples, job.horizon, job.rule, job.objective.kind, job.tied, precision)};
}

} // namespace

TimingCache::TimingCache(const PlacementJob& job)
    : machine_(describe_machine()),
      kernels_(describe_kernels(machine_, job.training, job.execution.precision)),
      usage_(listed(job.execution.threads > 0 ? job.execution.threads : usable_cores(),
                    job.round.evaluation_samples, job.round.selects, job.round.move_batches)) {}

std::optional<std::pair<double, double>> TimingCache::read(const CacheKey& key) const {
  std::array<double, 2> numbers{};
  const std::optional<std::string> bytes = cache_.get(key);
  if (!bytes || bytes->size() != sizeof numbers) {
    return std::nullopt;
  }
  std::memcpy(numbers.data(), bytes->data(), sizeof numbers);
  return std::pair(numbers[0], numbers[1]);
}

void TimingCache::write(const CacheKey& key, double first, double second) {
  const std::array numbers{first, second};
  cache_.put(key, {reinterpret_cast<const char*>(numbers.data()), sizeof numbers});
}

CacheKey TimingCache::cost_key(Schedule schedule, int gpus) const {
  return {kernels_.digest(), usage_, listed(schedule, gpus)};
}

std::optional<Cost> TimingCache::cost(Schedule schedule, int gpus) const {
  const auto entry = read(cost_key(schedule, gpus));
  return entry ? std::optional(Cost{entry->first, entry->second}) : std::nullopt;
}

void TimingCache::record_cost(Schedule schedule, const Cost& cost, int gpus) {
  write(cost_key(schedule, gpus), cost.epoch, cost.round);
}

CacheKey TimingCache::share_key(const std::string& model, int shares) const {
  return {kernels_.digest(), "share", model, listed(shares)};
}

std::optional<double> TimingCache::share_seconds(const std::string& model, int shares) const {
  const auto entry = read(share_key(model, shares));
  return entry ? std::optional(entry->first) : std::nullopt;
}

void TimingCache::record_share_seconds(const std::string& model, int shares, double seconds) {
  write(share_key(model, shares), seconds, 0);
}

bool TimingCache::gpu_is_compiled() const {
  return cache_.get(kernels_).has_value();
}

void TimingCache::record_gpu_compiled() {
  if (!gpu_is_compiled()) {
    cache_.put(kernels_, "compiled");
  }
}

/// The better of the last two, so that one start from a cold disk does not keep jobs off the GPU.
double TimingCache::gpu_start_seconds() const {
  const auto last = read(machine_);
  return last ? std::min(last->first, last->second) : kUsualGpuStartSeconds;
}

void TimingCache::record_gpu_start(double seconds) {
  // Anything quicker found a context that this process already had.
  constexpr double kLeastStartSeconds = 0.02;
  if (seconds >= kLeastStartSeconds) {
    const auto last = read(machine_);
    write(machine_, seconds, last ? last->first : kUsualGpuStartSeconds);
  }
}

} // namespace gradplan
