#include "placement/joining.hpp"

#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

struct Joining {
  [[nodiscard]] PlacementJob job(int horizon = 100) const {
    const Setup setup(task, options);
    PlacementJob made = placement_job(task, setup, plan_job(task, setup));
    made.training.horizon = horizon;
    return made;
  }

  Model model = bowl();
  Task task{checked_model(model), true};
  PlanOptions options{.budget = {.seconds = 100}};
};

} // namespace

TEST_CASE_METHOD(Joining, "A job that is too large for the CPU's time does not begin there", "[placement]") {
  options.mode = GENERATE(Mode::Offline, Mode::Online);
  CHECK(gpu_may_join(job()));
  CHECK_FALSE(gpu_may_join(job(2'000'000'000)));
}

TEST_CASE_METHOD(Joining, "Fixed epochs are never joined by a GPU", "[placement]") {
  options.mode = GENERATE(Mode::Offline, Mode::Online);
  options.budget.epochs = 1'000'000'000;
  CHECK_FALSE(gpu_may_join(job()));
}

TEST_CASE_METHOD(Joining, "A given batch begins on the CPU if a GPU could be faster, and waiting would show",
                 "[placement]") {
  options.plans = 4096;
  options.budget.seconds = 2;
  CHECK(gpu_may_join(job()));
  SECTION("one plan") {
    options.plans = 1;
  }
  SECTION("a long job") {
    options.budget.seconds = 100;
  }
  CHECK_FALSE(gpu_may_join(job()));
}

TEST_CASE_METHOD(Joining, "With no budget, a long job is joined at once and a short one only if it lasts",
                 "[placement]") {
  options.budget = {};
  CHECK(gpu_may_join(job(100'000)));
  CHECK_FALSE(gpu_may_join(job()));
  CHECK(late_start_delay(job()) > 0);
  CHECK_FALSE(late_start_delay(job(2'000'000'000)));
  options.budget.seconds = 0.1;
  CHECK_FALSE(late_start_delay(job()));
}

TEST_CASE_METHOD(Joining, "Online, the time of all the decisions counts", "[placement]") {
  options.mode = Mode::Online;
  options.budget.seconds = 0.05;
  CHECK_FALSE(gpu_may_join(job()));
  options.horizon = 100;
  CHECK(gpu_may_join(job()));
  options.horizon = 3;
  options.receding = true;
  CHECK(gpu_may_join(job()));
}

TEST_CASE_METHOD(Joining, "Small decisions under a short deadline start no GPU", "[placement]") {
  options.mode = Mode::Online;
  options.receding = true;
  options.budget.seconds = 0.002;
  CHECK_FALSE(gpu_may_join(job(10)));
}

TEST_CASE("Decisions move to a GPU that does more, in enough epochs", "[placement]") {
  const Mobility same_batch{Mobility::Moves::BetweenDecisions};
  CHECK(move_pays(same_batch, {1e-3, 32}, {5e-4, 32}));
  CHECK_FALSE(move_pays(same_batch, {1e-3, 32}, {9e-4, 32}));
  CHECK_FALSE(move_pays(same_batch, {1e-5, 32}, {1e-6, 32})); // Its launches cost more than that.

  const Mobility wider{Mobility::Moves::BetweenDecisions, 2e-3};
  CHECK(move_pays(wider, {1e-4, 32}, {1e-3, 4096}));
  CHECK_FALSE(move_pays(wider, {1e-4, 32}, {1e-3, 128}));
  CHECK_FALSE(move_pays(wider, {1e-4, 32}, {3e-3, 4096}));
}

} // namespace gradplan::testing
