#include "runtime/cuda/session.hpp"

#include "core/gpu_exit.hpp"

#include <gradplan/error.hpp>

namespace gradplan::cuda {

Session::Session(const Driver& driver, int ordinal) : driver_(driver) {
  const int count = driver.count_gpus();
  if (ordinal < 0 || ordinal >= count) {
    throw Error(Error::Kind::Resource,
                "there is no GPU " + std::to_string(ordinal) + ": the driver sees " + std::to_string(count));
  }
  properties_ = driver.properties(ordinal);
  int mode = -1; // Processes share a GPU only in mode 0.
  driver.device_attribute(&mode, DeviceAttribute::ComputeMode, properties_.device);
  note_gpu(mode != 0);
  // Never released, as in CUDA's own runtime: the next session would pay for a new context.
  driver.check(driver.retain_primary_context(&context_, properties_.device), "make a context on the GPU");
  const Scope scope(*this);
  driver.check(driver.create_stream(&stream_, non_blocking_stream), "make a stream on the GPU");
}

Session::~Session() {
  dispose(driver_.destroy_stream, stream_);
}

Session::Scope::Scope(const Session& session) : driver_(session.driver_) {
  session.origin_.refuse_if_inherited("a GPU");
  driver_.check(driver_.push_context(session.context_), "use the GPU's context");
}

Session::Scope::~Scope() {
  Context popped = nullptr;
  driver_.pop_context(&popped);
}

std::string Session::uuid() const {
  std::string uuid(16, '\0');
  driver_.check(driver_.device_uuid(uuid.data(), properties_.device), "identify the GPU");
  return uuid;
}

std::size_t Session::free_bytes() const {
  const Scope scope(*this);
  std::size_t free = 0;
  std::size_t total = 0;
  driver_.check(driver_.memory_info(&free, &total), "read the GPU's free memory");
  return free;
}

void Session::finish(Result queued, const char* action) const {
  driver_.check(queued, action);
  driver_.check(driver_.synchronize(stream_), action);
}

} // namespace gradplan::cuda
