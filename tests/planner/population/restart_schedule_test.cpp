#include "planner/population/restart_schedule.hpp"

#include <catch2/catch.hpp>

#include <algorithm>
#include <functional>

namespace gradplan::testing {
namespace {

using Step = RestartSchedule::Step;

/// A budget of a thousand rounds.
struct Rounds {
  /// Runs until the schedule does something. `value` is the leader's, so many rounds from now.
  Step run(const std::function<double(int)>& value) {
    for (const int first = round; round < 1000;) {
      const Score leader{.illegal = 0, .broken = 0, .value = value(round++ - first), .spread = spread};
      incumbent = leader.beats(incumbent) ? leader : incumbent;
      if (const Step step = schedule.after_round(leader, incumbent, round / 1000.0); step != Step::GoOn) {
        return step;
      }
    }
    return Step::GoOn;
  }
  Step settle_at(double value) {
    return run([&](int age) { return value - 50 * std::max(20 - age, 0); });
  }

  RestartSchedule schedule;
  Score incumbent;
  int round = 0;
  double spread = 0;
};

} // namespace

TEST_CASE_METHOD(Rounds, "Plans that keep gaining are not restarted", "[planner]") {
  CHECK(run([](int age) { return -1000.0 / (1 + age); }) == Step::GoOn);
}

TEST_CASE_METHOD(Rounds, "Two starts that differ only by noise count as one optimum", "[planner]") {
  spread = 0.5;
  REQUIRE(settle_at(0.3) == Step::Restart);
  CHECK(settle_at(-0.3) == Step::Return);
  CHECK(settle_at(-0.3) == Step::GoOn);
}

TEST_CASE_METHOD(Rounds, "Noise does not hide a plateau", "[planner]") {
  spread = 0.001;
  for (int start = 0; start < 5; ++start) {
    CHECK(run([&](int age) { return 10 + (age % 2 == 0 ? 0.001 : -0.001) + 1e-4 * start; }) == Step::Restart);
  }
}

TEST_CASE_METHOD(Rounds, "Stalled plans restart until the time is needed for the incumbent", "[planner]") {
  REQUIRE(settle_at(-100) == Step::Restart);
  CHECK(round < 50);
  CHECK(schedule.is_behind());
  Step step = Step::Restart;
  while (step == Step::Restart) {
    step = settle_at(-200);
  }
  CHECK(step == Step::Return);
  CHECK(round == Approx(780).margin(25));
  CHECK_FALSE(schedule.is_behind());
}

TEST_CASE_METHOD(Rounds, "Plans on a plateau keep restarting, ever wider", "[planner]") {
  for (const double widening : {4, 16, 16}) {
    REQUIRE(run([](int /*age*/) { return 0.0; }) == Step::Restart);
    CHECK(schedule.widening() == widening);
  }
}

TEST_CASE_METHOD(Rounds, "Two starts that end alike are the last", "[planner]") {
  REQUIRE(settle_at(-100) == Step::Restart);
  REQUIRE(settle_at(-50) == Step::Restart);
  REQUIRE(settle_at(-50.1) == Step::Return);
  CHECK(settle_at(-50) == Step::GoOn);
}

} // namespace gradplan::testing
