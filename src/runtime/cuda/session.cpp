#include "runtime/cuda/session.hpp"

#include <gradplan/error.hpp>

#include <array>

namespace gradplan::cuda {

Session::Session(const Driver& driver, int ordinal) : driver_(driver) {
  driver.check(driver.init(0), "start the NVIDIA driver");
  int count = 0;
  driver.check(driver.device_count(&count), "count the GPUs");
  if (ordinal < 0 || ordinal >= count) {
    throw Error(Error::Kind::Resource,
                "there is no GPU " + std::to_string(ordinal) + ": the driver sees " + std::to_string(count));
  }
  driver.check(driver.device_get(&device_, ordinal), "open the GPU");
  // Never released, as in CUDA's own runtime: the next session would pay for a new context.
  driver.check(driver.retain_primary_context(&context_, device_), "make a context on the GPU");
  const Scope scope(*this);
  driver.check(driver.create_stream(&stream_, non_blocking_stream), "make a stream on the GPU");
}

Session::~Session() {
  dispose(driver_.destroy_stream, stream_);
}

Session::Scope::Scope(const Session& session) : driver_(session.driver_) {
  driver_.check(driver_.push_context(session.context_), "use the GPU's context");
}

Session::Scope::~Scope() {
  Context popped = nullptr;
  driver_.pop_context(&popped);
}

std::string Session::name() const {
  std::array<char, 256> name{};
  driver_.check(driver_.device_name(name.data(), name.size() - 1, device_), "read the GPU's name");
  return name.data();
}

int Session::attribute(DeviceAttribute attribute) const {
  int value = 0;
  driver_.check(driver_.device_attribute(&value, attribute, device_), "read the GPU's properties");
  return value;
}

int Session::driver_version() const {
  int version = 0;
  driver_.check(driver_.version(&version), "read the NVIDIA driver's version");
  return version;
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
