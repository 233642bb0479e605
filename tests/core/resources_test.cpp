#include "core/files.hpp"
#include "core/resources.hpp"

#include <catch2/catch.hpp>

#include <sched.h>

namespace gradplan {
namespace {

/// A machine's /proc and /sys, with 8 MiB of memory free.
struct FakeMachine : ScratchFolder {
  FakeMachine() { set("proc/meminfo", "MemTotal: 99999 kB\nMemAvailable:    8192 kB\n"); }

  void set(const std::string& file, const std::string& text) const {
    std::filesystem::create_directories((path() / file).parent_path());
    write_bytes(path() / file, text);
  }
};

} // namespace

TEST_CASE("The limits of an ancestor's control group bind", "[system]") {
  const FakeMachine machine;
  const int cores = usable_cores(machine.path());
  machine.set("proc/self/cgroup", "0::/outer/inner\n");
  machine.set("sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n");
  machine.set("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  CHECK(usable_cores(machine.path()) == cores);
  CHECK(available_memory(machine.path()) == 8192 * 1024);

  machine.set("sys/fs/cgroup/outer/cpu.max", "150000 100000\n");
  machine.set("sys/fs/cgroup/outer/memory.max", "5000\n");
  machine.set("sys/fs/cgroup/outer/memory.current", "3000\n");
  machine.set("sys/fs/cgroup/outer/memory.stat",
              "anon 1\ninactive_file 400\nactive_file 100\nslab_reclaimable 20\n");
  CHECK(usable_cores(machine.path()) == 1);
  CHECK(available_memory(machine.path()) == 2520);
}

TEST_CASE("Control groups of version 1 are read too", "[system]") {
  const FakeMachine machine;
  machine.set("proc/self/cgroup", "4:memory:/job\n2:cpu,cpuacct:/job\n");
  machine.set("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "20000\n");
  machine.set("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  machine.set("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  machine.set("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "1000\n");
  CHECK(usable_cores(machine.path()) == 1);
  CHECK(available_memory(machine.path()) == 6000);
}

TEST_CASE("In version 1, the files that the groups below a job have cached are not used memory", "[system]") {
  const FakeMachine machine;
  machine.set("proc/self/cgroup", "4:memory:/slurm/job/step\n");
  machine.set("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "8000\n");
  machine.set("sys/fs/cgroup/memory/slurm/job/memory.usage_in_bytes", "7999\n");
  machine.set("sys/fs/cgroup/memory/slurm/job/memory.stat",
              "cache 3\ninactive_file 1\nactive_file 2\ntotal_inactive_file 5000\ntotal_active_file 2000\n");
  CHECK(available_memory(machine.path()) == 7001);
}

TEST_CASE("Usable cores follow the affinity mask", "[system]") {
  cpu_set_t previous;
  REQUIRE(sched_getaffinity(0, sizeof previous, &previous) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(usable_cores() == 1);
  sched_setaffinity(0, sizeof previous, &previous);
}

TEST_CASE("Sizes are written in binary units", "[system]") {
  CHECK(format_bytes(12) == "12 bytes");
  CHECK(format_bytes(1536) == "1.5 KiB");
  CHECK(format_bytes(std::size_t{3} << 30) == "3.0 GiB");
}

} // namespace gradplan
