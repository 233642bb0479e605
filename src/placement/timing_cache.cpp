#include "placement/timing_cache.hpp"

#include "compiler/emit/support.hpp"
#include "core/files.hpp"
#include "core/resources.hpp"
#include "engine/shards/message.hpp"
#include "runtime/cpu/processor.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

template <class... Numbers> std::string listed(Numbers... numbers) {
  return ((std::to_string(static_cast<long long>(numbers)) + ' ') + ...);
}

template <class Entry> std::optional<Entry> read(const KernelCache& cache, const CacheKey& key) {
  const std::optional<std::string> bytes = cache.get(key);
  return bytes && bytes->size() == sizeof(Entry) ? std::optional(Message(*bytes).next<Entry>())
                                                 : std::nullopt;
}

template <class Entry> void write(KernelCache& cache, const CacheKey& key, const Entry& entry) {
  cache.put(key, Message().put(entry).bytes());
}

/// The GPU's last two starts.
using Starts = std::array<double, 2>;
constexpr Starts kUsualStarts{kUsualGpuStartSeconds, kUsualGpuStartSeconds};

CacheKey describe_machine() {
  return {"placement", identify_processor().name, environment_variable("CUDA_VISIBLE_DEVICES")};
}

CacheKey describe_kernels(const CacheKey& machine, const PlacementJob& placed, bool with_batch) {
  const TrainingJob& job = placed.training;
  std::string policy;
  for (const int width : job.network ? job.network->shape.widths() : std::vector<int>()) {
    policy += listed(width, job.network->tf32);
  }
  return {machine.digest(),
          to_string(job.step),
          policy,
          kernel_support("train_independent.hpp"),
          kernel_support("train_shared.hpp"),
          kernel_support("sweeps.hpp"),
          with_batch ? listed(job.members, job.samples) : listed(placed.mobility.moves),
          listed(job.horizon, job.rule, job.objective.kind, job.tied, placed.execution.precision)};
}

std::optional<CacheKey> describe_round_kernel(const CacheKey& machine, const PlacementJob& job) {
  if (!job.training.rounds_on_device) {
    return std::nullopt;
  }
  return CacheKey{machine.digest(), round_kernel_source(job.execution.precision == Precision::F64)};
}

} // namespace

TimingCache::TimingCache(const PlacementJob& job)
    : machine_(describe_machine()), kernels_(describe_kernels(machine_, job, true)),
      gpu_kernels_(job.mobility.widens() ? describe_kernels(machine_, job, false) : kernels_),
      round_kernel_(describe_round_kernel(machine_, job)),
      usage_(listed(job.execution.threads > 0 ? job.execution.threads : usable_cores(),
                    job.round.evaluation_samples, job.round.selects, job.round.move_batches) +
             std::to_string(job.mobility.longest_wide_epoch)) {}

std::optional<Cost> TimingCache::cost(Schedule schedule, int gpus) const {
  return read<Cost>(cache_, {kernels_.digest(), usage_, listed(schedule, gpus)});
}

void TimingCache::record_cost(Schedule schedule, const Cost& cost, int gpus) {
  write(cache_, {kernels_.digest(), usage_, listed(schedule, gpus)}, cost);
}

std::optional<double> TimingCache::share_seconds(const std::string& model, int shares) const {
  return read<double>(cache_, {kernels_.digest(), "share", model, listed(shares)});
}

void TimingCache::record_share_seconds(const std::string& model, int shares, double seconds) {
  write(cache_, {kernels_.digest(), "share", model, listed(shares)}, seconds);
}

bool TimingCache::gpu_is_compiled() const {
  return cache_.get(gpu_kernels_).has_value();
}

void TimingCache::record_gpu_compiled() {
  for (const std::optional<CacheKey>& key : {std::optional(gpu_kernels_), round_kernel_}) {
    if (key && !cache_.get(*key)) {
      cache_.put(*key, "compiled");
    }
  }
}

double TimingCache::round_kernel_seconds() const {
  constexpr double kCompileSeconds = 1;
  return round_kernel_ && !cache_.get(*round_kernel_) ? kCompileSeconds : 0;
}

/// The better of the last two, so that one start from a cold disk does not keep jobs off the GPU.
double TimingCache::gpu_start_seconds() const {
  return std::ranges::min(read<Starts>(cache_, machine_).value_or(kUsualStarts));
}

void TimingCache::record_gpu_start(double seconds) {
  // Anything quicker found a context that this process already had.
  constexpr double kLeastStartSeconds = 0.02;
  if (seconds >= kLeastStartSeconds) {
    write(cache_, machine_, Starts{seconds, read<Starts>(cache_, machine_).value_or(kUsualStarts)[0]});
  }
}

double gpu_setup_seconds(const PlacementJob& job, const TimingCache& cache) {
  return cache.gpu_start_seconds() + kGpuExitSeconds + gpu_library_seconds(job.training) +
         std::max(cache.round_kernel_seconds(),
                  cache.gpu_is_compiled() ? 0 : likely_gpu_compile_seconds(job.training));
}

} // namespace gradplan
