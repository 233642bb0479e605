#include "planner/pack/worker_pool.hpp"
#include "support/fake_gpu.hpp"
#include "support/family.hpp"

#include <catch2/catch.hpp>

#include <atomic>

namespace gradplan::testing {
namespace {

DeviceSet devices_for(std::size_t members, std::int64_t epochs, FakeGpu& gpu, Execution execution = {}) {
  PlanOptions options;
  options.execution = std::move(execution);
  options.execution.threads = 2;
  options.budget.epochs = epochs;
  options.batch = 16;
  return choose_devices({[] { return cart(0); }, members}, options, gpu.opener());
}

} // namespace

TEST_CASE("The device is chosen for a pack as a whole", "[pack]") {
  FakeGpu gpu;
  CHECK(devices_for(4, 10, gpu).backends.at(0).kind == DeviceKind::Cpu);
  CHECK(gpu.starts == 0);
  CHECK(devices_for(100'000, 100'000, gpu).backends.at(0).kind == DeviceKind::Gpu);
  CHECK(gpu.starts == 1);

  gpu.fault = FakeGpu::Fault::Absent;
  std::string note;
  Execution execution;
  execution.on_warning = [&](const std::string& message) { note = message; };
  CHECK(devices_for(100'000, 100'000, gpu, execution).backends.at(0).kind == DeviceKind::Cpu);
  CHECK_THAT(note, Catch::Contains("there is no card"));
}

TEST_CASE("Members are shared over the GPUs that are named", "[pack]") {
  FakeGpu gpu;
  Execution execution;
  execution.gpus = {0, 0, 1};
  const DeviceSet devices = devices_for(50, 10, gpu, execution);
  CHECK(devices.backends.size() == 3);
  CHECK(devices.slots == 50);
}

TEST_CASE("A member that needs all the memory runs alone", "[pack]") {
  const DeviceSet devices{{Backend::open(DeviceKind::Cpu, {})}, 4, 4};
  std::atomic<int> inside = 0;
  std::atomic<int> crowded = 0;
  std::atomic<int> done = 0;
  run_members(devices, 200, true, [&](std::size_t index, Slot& slot) {
    const bool huge = index % 5 == 0;
    slot.admit(huge ? kInfinity : 1);
    ++inside;
    sched_yield();
    crowded += huge && inside > 1 ? 1 : 0;
    --inside;
    ++done;
    return true;
  });
  CHECK(done == 200);
  CHECK(crowded == 0);
}

} // namespace gradplan::testing
