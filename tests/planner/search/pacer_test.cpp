#include "planner/search/pacer.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

using Counts = std::vector<std::int64_t>;

/// Spends budgets as a search would, on a machine whose costs are exactly known.
struct PacedMachine {
  Pacer pacer(const Budget& budget, bool warm = false) {
    setup.emplace(task, options);
    return {*setup, context, budget, costs, kSteps, warm};
  }

  /// The epochs of each round of one stage. `after_round` is told the round's number.
  Counts spend(Pacer& pacer, const std::function<void(std::size_t)>& after_round = {}) {
    Counts rounds;
    while (!pacer.is_over()) {
      pacer.begin_round();
      rounds.push_back(0);
      while (const int epochs = pacer.next_launch()) {
        const double seconds = epochs * costs.epoch * setup->members * kSteps;
        longest_launch = std::max(longest_launch, seconds);
        clock.advance(seconds);
        rounds.back() += epochs;
      }
      clock.advance(pacer.round().evaluated_rollouts(setup->members) * costs.evaluation * kSteps);
      if (after_round) {
        after_round(rounds.size());
      }
    }
    return rounds;
  }

  static constexpr int kSteps = 10;
  std::atomic<bool> cancelled = false;
  FakeClock clock;
  PlannerContext context{cancelled, open_backend, clock};
  Task task{checked_model(bowl("Normal(0, 1) * u")), true};
  PlanOptions options{.plans = 10};
  std::optional<Setup> setup;
  /// An epoch takes 0.1 ms.
  Costs costs{1e-6, 3e-7};
  double longest_launch = 0;
};

} // namespace

TEST_CASE_METHOD(PacedMachine, "A first cost that is far too high does not make the budget one round",
                 "[budget]") {
  const double real = std::exchange(costs.epoch, 1e-3);
  Pacer slow = pacer({.seconds = 1});
  slow.begin_round();
  REQUIRE(slow.next_launch() == 1);
  costs.epoch = real;
  CHECK(slow.next_launch() == 24);
  CHECK(slow.next_launch() == 0);
}

TEST_CASE_METHOD(PacedMachine, "Fixed epochs make the same rounds at any speed", "[budget]") {
  costs.epoch = GENERATE(0.0, 1e-9, 1e-6, 1.0);
  Pacer plans = pacer({.epochs = 203});
  CHECK(spend(plans) == Counts{26, 26, 26, 26, 26, 26, 26, 21});
  CHECK_FALSE(plans.round().selects);

  options.policy = PolicyKind::Network;
  Pacer networks = pacer({.epochs = 40});
  CHECK(spend(networks) == Counts{15, 15, 10});
  CHECK_FALSE(networks.next_stage({}, 0));
}

TEST_CASE_METHOD(PacedMachine, "A time limit is used up, in short launches, and not overrun", "[budget]") {
  options.policy = GENERATE(PolicyKind::Plan, PolicyKind::Network);
  const double seconds = GENERATE(0.02, 0.3, 20.0);
  Pacer timed = pacer({.seconds = seconds});
  spend(timed);
  CHECK(clock.now() <= seconds);
  CHECK(clock.now() > seconds - 0.001);
  CHECK(longest_launch <= kLaunchSeconds * 1.001);
  CHECK(timed.spent() == Approx(clock.now() / seconds));
}

TEST_CASE_METHOD(PacedMachine, "A network's rounds each last a share of the time", "[budget]") {
  options.policy = PolicyKind::Network;
  Pacer timed = pacer({.seconds = 6});
  CHECK(timed.annealing() == 1);
  const Counts rounds = spend(timed);
  CHECK(static_cast<double>(rounds[0]) == Approx(2000).margin(1));
  CHECK(timed.annealing() == 0.02);
}

TEST_CASE_METHOD(PacedMachine, "The first round may overrun a little, but not by much", "[budget]") {
  costs = {1.05e-3, 1e-9};
  Pacer just = pacer({.seconds = 0.1});
  CHECK(spend(just) == Counts{1});
  costs.epoch = 1.2e-3;
  Pacer hopeless = pacer({.seconds = 0.1});
  CHECK(spend(hopeless).empty());
}

TEST_CASE_METHOD(PacedMachine, "Excluded time, such as compiling, is not charged", "[budget]") {
  Pacer timed = pacer({.seconds = 1});
  clock.advance(5);
  CHECK(timed.is_over());
  timed.exclude(5);
  spend(timed);
  CHECK(clock.now() == Approx(6).margin(0.001));
}

TEST_CASE_METHOD(PacedMachine, "With no budget, plans stop once they have stood still, or at the cap",
                 "[budget]") {
  Pacer cold = pacer({});
  CHECK(spend(cold, [&](std::size_t round) { round == 5 ? cold.note_progress() : void(); }).size() == 45);
  Pacer warm = pacer({}, true);
  CHECK(spend(warm).size() == 8);
  Pacer restless = pacer({});
  spend(restless, [&](std::size_t /*round*/) { restless.note_progress(); });
  CHECK(restless.seconds() == Approx(kOfflineCapSeconds).margin(0.001));
}

TEST_CASE_METHOD(PacedMachine, "With no budget, networks get stages that double until one gains little",
                 "[budget]") {
  options.policy = PolicyKind::Network;
  const auto [gain, fifteenths] = GENERATE(std::pair{0.0, 3}, std::pair{50.0, 15});
  Pacer staged = pacer({});
  spend(staged);
  while (staged.next_stage({0, 0, 100}, gain)) {
    CHECK(staged.annealing() == 1);
    spend(staged);
  }
  CHECK(clock.now() == Approx(kOfflineCapSeconds * fifteenths / 15).margin(0.005));
}

TEST_CASE_METHOD(PacedMachine, "A stage restarts only while enough of it is left", "[budget]") {
  Pacer timed = pacer({.seconds = 10});
  clock.advance(6);
  CHECK(timed.restart_stage(0.2));
  clock.advance(3);
  CHECK_FALSE(timed.restart_stage(0.2));
  CHECK(timed.stage_spent() == Approx(0.75));
  CHECK(timed.spent() == Approx(0.9));
}

TEST_CASE_METHOD(PacedMachine, "A cancel ends any budget within the round", "[budget]") {
  Pacer endless = pacer({.epochs = 1'000'000});
  endless.begin_round();
  CHECK(endless.next_launch() > 0);
  cancelled = true;
  CHECK(endless.next_launch() == 0);
  CHECK(endless.is_over());
}

TEST_CASE("Decisions aim early by as much as recent ones overran", "[budget]") {
  DeadlineMargin margin;
  const Budget budget{.seconds = 0.1};
  CHECK(margin.aim(budget).seconds.value() == Approx(0.098));
  margin.record(margin.aim(budget), 0.108);
  CHECK(margin.aim(budget).seconds.value() == Approx(0.088));
  margin.record(margin.aim(budget), 5);
  CHECK(margin.aim(budget).seconds.value() == Approx(0.075));
  for (int decision = 0; decision < 3000; ++decision) {
    margin.record(margin.aim(budget), 0);
  }
  CHECK(margin.aim(budget).seconds.value() == Approx(0.098).margin(1e-4));
}

TEST_CASE_METHOD(PacedMachine,
                 "With no budget, a solver at work keeps a ready device waiting, but not for long",
                 "[planner]") {
  const std::atomic<bool> is_ready = true;
  context.interrupted = &is_ready;
  const bool has_budget = GENERATE(false, true);
  Pacer paced = pacer(has_budget ? Budget{.seconds = 10} : Budget());
  CHECK(paced.is_cancelled());
  paced.set_solving(true);
  CHECK(paced.is_cancelled() == has_budget);
  clock.advance(kOfflineCapSeconds / 2);
  CHECK(paced.is_cancelled());
  clock.advance(0.48 * kOfflineCapSeconds);
  paced.set_converged(true);
  CHECK(paced.status() == Status::Converged);
}

} // namespace gradplan::testing
