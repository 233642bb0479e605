#include "planner/agents/gpu_start.hpp"

#include "core/background_work.hpp"

namespace gradplan {
namespace {

EpochSize epoch_of(const Search& search) {
  const Setup& setup = search.setup;
  return {search.state.costs.epoch * setup.members * setup.look_ahead, 1.0 * setup.members * setup.samples};
}

} // namespace

GpuStart::GpuStart(std::function<PreparedSearch()> prepare, const Mobility& mobility) {
  thread_.emplace([this, prepare = std::move(prepare), mobility, on_cpu = on_cpu_.get_future().share(),
                   work = std::make_shared<BackgroundWork>()] {
    try {
      PreparedSearch prepared = prepare();
      if (move_pays(mobility, on_cpu.get(), epoch_of(prepared.search))) {
        adopt_ = std::move(prepared.adopt);
      }
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
    (adopt_ ? is_ready_ : has_given_up_) = true;
  });
}

void GpuStart::compare_with(const Search& on_cpu) {
  on_cpu_.set_value(epoch_of(on_cpu));
}

} // namespace gradplan
