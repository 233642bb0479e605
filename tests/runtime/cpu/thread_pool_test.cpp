#include "runtime/cpu/thread_pool.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <array>
#include <cfenv>
#include <limits>
#include <thread>

namespace gradplan {
namespace {

using Tally = std::array<int, 16>;

template <typename Value> Value& unpack(const void* arguments) {
  return *static_cast<Value*>(const_cast<void*>(arguments));
}

void count_team(const void* arguments, int team, int /*teams*/) {
  ++unpack<Tally>(arguments)[team];
}

float half_of_smallest_normal() {
  const volatile float smallest = std::numeric_limits<float>::min();
  return smallest / 2;
}

} // namespace

TEST_CASE("The pool runs each team once, whatever the number of threads", "[pool]") {
  ThreadPool pool(GENERATE(1, 2, 5));
  const int teams = GENERATE(0, 1, 2, 5, 16);
  Tally tally{};
  for (int launch = 0; launch < 200; ++launch) {
    pool.run(count_team, &tally, teams);
  }
  Tally expected{};
  std::fill_n(expected.begin(), teams, 200);
  CHECK(tally == expected);
}

TEST_CASE("Teams run at once, also after the workers have gone to sleep", "[pool]") {
  ThreadPool pool(4);
  const auto meet = [](const void* arguments, int /*team*/, int teams) {
    auto& arrived = unpack<std::atomic<int>>(arguments);
    for (++arrived; arrived < teams;) {
      std::this_thread::yield();
    }
  };
  for (int launch = 0; launch < 5; ++launch) {
    std::atomic<int> arrived = 0;
    pool.run(meet, &arrived, 4);
    CHECK(arrived == 4);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TEST_CASE("Callers on two threads can share a pool", "[pool]") {
  ThreadPool pool(3);
  std::array<Tally, 2> tallies{};
  const auto call = [&pool](Tally& tally) {
    for (int launch = 0; launch < 300; ++launch) {
      pool.run(count_team, &tally, 3);
    }
  };
  std::thread other(call, std::ref(tallies[1]));
  call(tallies[0]);
  other.join();
  CHECK(tallies[0] == Tally{300, 300, 300});
  CHECK(tallies[1] == Tally{300, 300, 300});
}

TEST_CASE("Denormals are flushed inside a launch, and the caller's mode comes back", "[pool]") {
  ThreadPool pool(2);
  std::array<float, 2> halves = {1, 1};
  std::fesetround(FE_UPWARD);
  pool.run([](const void* arguments, int team,
              int /*teams*/) { unpack<std::array<float, 2>>(arguments)[team] = half_of_smallest_normal(); },
           &halves, 2);
  const volatile float one = 1;
  const volatile float rounded = one + 1e-20F;
  std::fesetround(FE_TONEAREST);
  CHECK(halves == std::array<float, 2>{0, 0});
  CHECK(half_of_smallest_normal() > 0);
  CHECK(rounded > 1);
}

} // namespace gradplan
