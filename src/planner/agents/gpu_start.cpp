#include "planner/agents/gpu_start.hpp"

#include "placement/timing_cache.hpp"

namespace gradplan {
namespace {

double epoch_seconds(const Search& search) {
  return search.state.costs.epoch * search.setup.members * search.setup.look_ahead;
}

/// Sequential work stays: its epochs are slower on the GPU, and too few of them would fit.
double longest_gpu_epoch(const PlacementJob& job, const Search& on_cpu) {
  return std::max(epoch_seconds(on_cpu), job.workload.seconds / kFill.least_moved_epochs);
}

} // namespace

GpuStart::GpuStart(std::function<PreparedSearch()> prepare, const PlacementJob& job, const Search& on_cpu)
    : thread_([this, prepare = std::move(prepare), cache = TimingCache(job),
               longest = longest_gpu_epoch(job, on_cpu)]() mutable {
        try {
          PreparedSearch prepared = prepare();
          cache.record_gpu_joined();
          if (epoch_seconds(prepared.search) <= longest) {
            adopt_ = std::move(prepared.adopt);
          }
        } catch (const std::exception& error) {
          failure_ = error.what();
        }
        (adopt_ ? is_ready_ : has_given_up_) = true;
      }) {}

} // namespace gradplan
