#include "planner/pack/crew.hpp"
#include "support/fake_gpu.hpp"
#include "support/family.hpp"

#include <catch2/catch.hpp>

#include <atomic>

namespace gradplan::testing {
namespace {

Site site_for(std::size_t members, std::int64_t epochs, FakeGpu& gpu, Execution execution = {}) {
  PlanOptions options;
  options.execution = std::move(execution);
  options.execution.threads = 2;
  options.budget.epochs = epochs;
  options.batch = 16;
  return choose_site({[] { return cart(0); }, members}, options, gpu.opener());
}

} // namespace

TEST_CASE("The device is chosen for a pack as a whole", "[pack]") {
  FakeGpu gpu;
  CHECK(site_for(4, 10, gpu).backends.at(0).kind == DeviceKind::Cpu);
  CHECK(gpu.starts == 0);
  CHECK(site_for(100'000, 100'000, gpu).backends.at(0).kind == DeviceKind::Gpu);
  CHECK(gpu.starts == 1);

  gpu.fault = FakeGpu::Fault::Absent;
  std::string note;
  Execution execution;
  execution.on_warning = [&](const std::string& message) { note = message; };
  CHECK(site_for(100'000, 100'000, gpu, execution).backends.at(0).kind == DeviceKind::Cpu);
  CHECK_THAT(note, Catch::Contains("there is no card"));
}

TEST_CASE("Members are shared over the GPUs that are named", "[pack]") {
  FakeGpu gpu;
  Execution execution;
  execution.gpus = {0, 0, 1};
  const Site site = site_for(50, 10, gpu, execution);
  CHECK(site.backends.size() == 3);
  CHECK(site.seats == 50);
}

TEST_CASE("A member that needs all the memory runs alone", "[pack]") {
  const Site site{{Backend::open(DeviceKind::Cpu, {})}, 4, 4};
  std::atomic<int> inside = 0;
  std::atomic<int> crowded = 0;
  std::atomic<int> done = 0;
  run_members(site, 200, true, [&](std::size_t index, Seat& seat) {
    const bool huge = index % 5 == 0;
    seat.admit(huge ? kInfinity : 1);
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
