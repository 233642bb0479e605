#include "runtime/held_kernels.hpp"

#include "runtime/cache/kernel_cache.hpp"
#include "runtime/device.hpp"

namespace gradplan {

std::shared_ptr<Kernel> HeldKernels::find_or_load(const std::string& source, Device& device) {
  const CacheKey key{source};
  std::unique_lock lock(mutex_);
  std::shared_ptr<Entry>& place = entries_[key.digest()];
  const std::shared_ptr<Entry> entry = place ? place : place = std::make_shared<Entry>();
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
  kept_.push_back(kernel);
  if (kept_.size() > most_kept_) {
    kept_.pop_front();
  }
  std::erase_if(entries_, [](const auto& other) {
    return other.second.use_count() == 1 && other.second->kernel.expired();
  });
  return kernel;
}

bool HeldKernels::contains(const std::string& source) const {
  const CacheKey key{source};
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key.digest());
  return found != entries_.end() && !found->second->kernel.expired();
}

void HeldKernels::keep(std::size_t count) {
  const std::lock_guard lock(mutex_);
  most_kept_ = count;
}

} // namespace gradplan
