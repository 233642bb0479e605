#include "runtime/held_kernels.hpp"

#include "runtime/cache/kernel_cache.hpp"
#include "runtime/device.hpp"

#include <deque>
#include <map>
#include <mutex>

namespace gradplan {

struct HeldKernels::State {
  struct Entry {
    std::mutex loading;
    std::weak_ptr<Kernel> kernel;
  };

  /// Guards all but `Entry::loading`, and is never held during a load.
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Entry>> entries;
  std::deque<std::shared_ptr<Kernel>> kept;
  std::size_t most_kept = 0;
};

HeldKernels::HeldKernels() : state_(std::make_unique<State>()) {}
HeldKernels::~HeldKernels() = default;

std::shared_ptr<Kernel> HeldKernels::find_or_load(const std::string& source, Device& device) {
  const CacheKey key{source};
  std::unique_lock lock(state_->mutex);
  std::shared_ptr<State::Entry>& place = state_->entries[key.digest()];
  const std::shared_ptr<State::Entry> entry = place ? place : place = std::make_shared<State::Entry>();
  if (std::shared_ptr<Kernel> held = entry->kernel.lock()) {
    return held;
  }
  lock.unlock();
  const std::lock_guard loading(entry->loading);
  if (std::shared_ptr<Kernel> held = entry->kernel.lock()) {
    return held;
  }
  std::shared_ptr<Kernel> kernel = device.load(source);
  lock.lock();
  entry->kernel = kernel;
  state_->kept.push_back(kernel);
  if (state_->kept.size() > state_->most_kept) {
    state_->kept.pop_front();
  }
  std::erase_if(state_->entries, [](const auto& other) {
    return other.second.use_count() == 1 && other.second->kernel.expired();
  });
  return kernel;
}

bool HeldKernels::contains(const std::string& source) const {
  const CacheKey key{source};
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->entries.find(key.digest());
  return found != state_->entries.end() && !found->second->kernel.expired();
}

void HeldKernels::keep(std::size_t count) {
  const std::lock_guard lock(state_->mutex);
  state_->most_kept = count;
}

} // namespace gradplan
