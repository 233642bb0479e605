#include "planner/agents/gpu_start.hpp"

#include "core/background_work.hpp"

namespace gradplan {
namespace {

EpochSize epoch_of(const Search& search) {
  const Setup& setup = search.setup;
  return {search.state.first_costs.epoch * setup.members * setup.look_ahead,
          1.0 * setup.members * setup.samples};
}

} // namespace

GpuStart::GpuStart(std::function<PreparedSearch()> prepare, const GpuJoin& join, WhyNoGpu why_no_gpu)
    : has_begun_(join.delay == 0) {
  thread_.emplace([this, prepare = std::move(prepare), join, why_no_gpu,
                   on_cpu = on_cpu_.get_future().share(), work = std::make_shared<BackgroundWork>()] {
    try {
      if (join.delay == 0 || (outlasts(join.delay) && why_no_gpu().empty())) {
        PreparedSearch prepared = prepare();
        EpochSize cpu = on_cpu.get();
        cpu.seconds = cpu.seconds > 0 ? cpu.seconds : join.cpu_epoch;
        if (move_pays(join.mobility, cpu, epoch_of(prepared.search))) {
          adopt_ = std::move(prepared.adopt);
        }
      }
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    (adopt_ ? is_ready_ : has_given_up_) = true;
  });
}

GpuStart::~GpuStart() {
  if (!origin_.is_inherited()) {
    withdraw();
  }
}

bool GpuStart::outlasts(double seconds) {
  std::unique_lock lock(mutex_);
  has_begun_ =
      !withdrawn_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return is_withdrawn_; });
  return has_begun_;
}

bool GpuStart::withdraw() {
  const std::scoped_lock lock(mutex_);
  is_withdrawn_ = true;
  withdrawn_.notify_one();
  return !has_begun_;
}

void GpuStart::compare_with(const Search& on_cpu) {
  on_cpu_.set_value(epoch_of(on_cpu));
}

} // namespace gradplan
