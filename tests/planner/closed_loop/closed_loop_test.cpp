#include "support/allocations.hpp"
#include "support/planning.hpp"
#include "support/wagers.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// What the first decision expects, with how it ended.
std::pair<double, PlanStatistics> first_decision(const Model& model,
                                                 const PlanOptions& options = cpu_options(Mode::Online)) {
  Planner planner(model, options);
  const double expected = planner.improve({}).best_return;
  return {expected, planner.statistics()};
}

/// One wrong key of the four sets the lock back. The lamps multiply the states, so only the novel ones can
/// be tried.
Model lock() {
  return model_of(R"(
    types { lamp : object; key : {@a, @b, @c, @d}; };
    pvariables {
      stage : {state-fluent, int, default = 0}; lit(lamp) : {state-fluent, bool, default = false};
      press : {action-fluent, key, default = @a}; toggle(lamp) : {action-fluent, bool, default = false};
    };
    cpfs {
      lit'(?l) = lit(?l) ~= toggle(?l);
      stage' = if (stage == 18) then 18
               else if (switch (press) { case @a : false, case @b : mod[stage * stage, 5] == 0,
                                         case @c : mod[stage * stage, 5] == 1, case @d : mod[stage * stage, 5] == 4 })
               then stage + 1 else 0;
    };
    reward = (stage == 18) * (5 + 0.001 * forall_{?l : lamp} lit(?l));)",
                  "objects { lamp : {l0, l1, l2, l3, l4, l5, l6, l7, l8, l9, l10, l11}; };"
                  "max-nondef-actions = 1; horizon = 20;");
}

} // namespace

TEST_CASE("A small problem is solved exactly, and waiting to see is valued", "[closed-loop]") {
  const auto [instance, value] =
      GENERATE(std::pair{"horizon = 2;", 3.0}, std::pair{"horizon = 2; discount = 0.8;", 2.4},
               std::pair{"horizon = 2; discount = 0.5;", 1.8},
               std::pair{"horizon = 5; max-nondef-actions = 2;", 2.75});
  CAPTURE(instance);
  const auto [expected, statistics] = first_decision(wager(3, "Bernoulli(0.5)", instance));
  CHECK(expected == Approx(value));
  CHECK(statistics.status == Status::Converged);
  CHECK(statistics.method == "graph-search");
}

TEST_CASE("Outcomes that cannot be listed are drawn, which proves nothing", "[closed-loop]") {
  const auto [expected, statistics] = first_decision(wager(2, "Normal(0, 1) > 0"));
  CHECK(expected == Approx(2).margin(0.3));
  CHECK(statistics.status == Status::Stalled);
  CHECK(statistics.method == "graph-search");
}

TEST_CASE("A learned value waits to see where states and actions are too many to list", "[closed-loop]") {
  PlanOptions options = cpu_options(Mode::Online);
  options.execution.threads = GENERATE(1, 2);
  const Planned planned = plan_and_play(wager(14), options, 1);
  CHECK(planned.action(0).at(0) == 0);
  const Step& bets = planned.evaluation.trajectories.at(0).steps.at(1);
  CHECK(bets.reward == 2 * std::count(bets.state.begin() + 2, bets.state.end(), 1.0));
  CHECK(bets.reward > 0);
}

TEST_CASE("Fixed epochs and a given optimizer still mean a plan", "[closed-loop]") {
  PlanOptions options = cpu_options(Mode::Online, GENERATE(std::optional<std::int64_t>(400), std::nullopt));
  options.optimizer = options.budget.epochs ? std::nullopt : std::optional(Optimizer::Adam);
  CHECK(plan_and_play(wager(3), options, 1).evaluation.mean == Approx(1.8));
}

TEST_CASE("The graph gets through a long chain with no reward on the way", "[closed-loop]") {
  const Planned planned = plan_and_play(lock(), cpu_options(GENERATE(Mode::Online, Mode::Offline)));
  CHECK(planned.evaluation.mean == Approx(10));
}

TEST_CASE("Offline, the graph finds a chain whose steps can fail", "[closed-loop]") {
  // A wrong key undoes all, and the ten right ones just fit.
  const Model model = model_of(R"(
    types { key : {@a, @b, @c, @d, @e, @f}; stage : {@s0, @s1, @s2, @s3, @s4, @s5, @s6, @s7, @s8, @s9}; };
    pvariables {
      KEY(stage) : {non-fluent, key, default = @b}; NEXT(stage, stage) : {non-fluent, bool, default = false};
      done(stage) : {state-fluent, bool, default = false}; press : {action-fluent, key, default = @a};
    };
    cpfs {
      done'(?s) = (forall_{?t : stage} done(?t)) | (done(?s) ^ exists_{?t : stage} [~done(?t) ^ press == KEY(?t)
                    ^ forall_{?u : stage} [NEXT(?u, ?t) => done(?u)]])
                  | (press == KEY(?s) ^ Bernoulli(0.98) ^ forall_{?u : stage} [NEXT(?u, ?s) => done(?u)]);
    };
    reward = 5 * forall_{?s : stage} done(?s);)",
                               R"(non-fluents {
      KEY(@s1) = @f; KEY(@s2) = @c; KEY(@s3) = @e; KEY(@s4) = @d; KEY(@s5) = @f; KEY(@s7) = @e; KEY(@s8) = @c; KEY(@s9) = @d;
      NEXT(@s0, @s1); NEXT(@s1, @s2); NEXT(@s2, @s3); NEXT(@s3, @s4); NEXT(@s4, @s5); NEXT(@s5, @s6);
      NEXT(@s6, @s7); NEXT(@s7, @s8); NEXT(@s8, @s9);
    }; horizon = 11;)");
  CHECK(plan_legally(model, cpu_options(), 1000).mean == Approx(5 * std::pow(0.98, 10)).margin(0.25));
}

TEST_CASE("A closed graph proves an offline plan optimal", "[closed-loop]") {
  const Model model = model_of(R"(
    pvariables { n : {state-fluent, int, default = 1}; triple : {action-fluent, bool, default = false}; };
    cpfs { n' = if (triple) then 3 * n else n + 7; };
    reward = (n' == 10);)",
                               "horizon = 2;");
  const Planned planned = plan_and_play(model);
  CHECK(planned.evaluation.mean == 1);
  CHECK(planned.statistics.status == Status::Converged);
  CHECK(planned.warnings.empty());
}

TEST_CASE("A graph proves nothing where f32 decides otherwise than f64", "[closed-loop]") {
  // Ten times 0.1 is above 1 in f32, and below it in f64.
  const auto [reward, best] = GENERATE(std::pair{"(stage == 10 ^ used <= 1)", 1.0},
                                       std::pair{"(stage == 10) + 20000000", 11 * 2e7 + 1});
  const Model model = model_of(std::string(R"(
    pvariables {
      stage : {state-fluent, int, default = 0}; used : {state-fluent, real, default = 0};
      go : {action-fluent, bool, default = false};
    };
    cpfs { stage' = go * (stage + 1); used' = used + 0.1 * go; };
    reward = )") + reward + ";",
                               "horizon = 11;");
  CHECK(plan_and_play(model).evaluation.mean == best);
  CHECK(first_decision(model).second.status != Status::Converged);
}

TEST_CASE("Waiting to see is valued where the actions are real", "[closed-loop]") {
  // Settling pays 1. A stake that is placed after the toss is worth 2, and before it nothing.
  const Model model = model_of(R"(
    pvariables {
      begun : {state-fluent, bool, default = false}; kept : {state-fluent, real, default = 0};
      price : {state-fluent, real, default = 0}; settle : {action-fluent, real, default = 0};
      stake : {action-fluent, real, default = 0};
    };
    cpfs { begun' = true; kept' = ~begun * (1 - settle); price' = Uniform(-8, 8); };
    reward = ~begun * settle + kept * stake * price;
    action-preconditions { settle >= 0; settle <= 1; stake >= 0; stake <= 1; };)",
                               "horizon = 2;");
  CHECK(plan_and_play(model, cpu_options(Mode::Online), 1).action(0).at(0) < 0.1);
}

TEST_CASE("The graph keeps preconditions and invariants, and ends at a termination", "[closed-loop]") {
  const Model model = model_of(R"(
    pvariables {
      height : {state-fluent, int, default = 0}; gone : {state-fluent, bool, default = false};
      climb : {action-fluent, int, default = 0}; leave : {action-fluent, bool, default = false};
    };
    cpfs { height' = height + climb * Bernoulli(0.5); gone' = leave; };
    reward = if (leave) then 10 * height else -1;
    action-preconditions { climb >= 0; climb <= 3; (height == 0) => (climb <= 1); };
    state-invariants { height <= 3; };
    termination { gone; };)",
                               "horizon = 3;");
  // Two climbs: the first by 1, and then by 2 if that held, or else by 1 again.
  CHECK(first_decision(model).first == Approx(-2 + 10 * (0.5 * 2 + 0.5 * 0.5)).margin(1));
  plan_legally(model, cpu_options(Mode::Online), 8);
}

TEST_CASE("A small gain does not lead where the graph cannot see", "[closed-loop]") {
  const auto [harm, constraints] =
      GENERATE(std::pair{"abs[x]", ""}, std::pair{"0", "state-invariants { abs[x] <= 1; };"},
               std::pair{"0", "action-preconditions { ~taken | (bait ^ ~bait); };"});
  CAPTURE(harm, constraints);
  const Model model = model_of(std::string(R"(
    pvariables {
      taken : {state-fluent, bool, default = false}; late : {state-fluent, bool, default = false};
      x : {state-fluent, real, default = 0}; bait : {action-fluent, bool, default = false};
    };
    cpfs { late' = true; taken' = taken | (bait ^ ~late); x' = if (taken) then Normal(x, 100) else 0; };
    reward = (bait ^ ~late) - )") + harm +
                                   ";" + constraints,
                               "horizon = 4;");
  CHECK(plan_legally(model, cpu_options(Mode::Online), 2).mean == 0);
}

TEST_CASE("An action that breaks an invariant is not merged with one that keeps it", "[closed-loop]") {
  const Model model = model_of(R"(
    pvariables {
      x : {state-fluent, int, default = 0}; on : {state-fluent, bool, default = false};
      a : {action-fluent, bool, default = false}; b : {action-fluent, bool, default = false};
    };
    cpfs { x' = 2 * a + b; on' = true; };
    reward = 3 * a + b + on;
    state-invariants { x * x <= 1; };)",
                               "horizon = 3;");
  CHECK(plan_legally(model, cpu_options(Mode::Online)).mean == 5);
}

TEST_CASE("With time to spare, a sampled graph finds a rare loss", "[closed-loop]") {
  const Model model = model_of(R"(
    pvariables { t : {state-fluent, int, default = 0}; risk : {action-fluent, bool, default = false}; };
    cpfs { t' = t + 1; };
    reward = 0.001 * t + risk * (1 - 10000 * Bernoulli(0.001));)");
  const Planned planned = plan_and_play(model, cpu_options(Mode::Online));
  for (int step = 0; step < 10; ++step) {
    CHECK(planned.action(step).at(0) == 0);
  }
}

TEST_CASE("With no time, what was learned still acts on the actual state", "[closed-loop]") {
  const int coins = GENERATE(3, 14);
  const Model model = wager(coins);
  Planner planner(model, cpu_options(Mode::Online));
  std::vector<double> state(2 + coins);
  REQUIRE(planner.act(0, state)[0] == 0);
  state[0] = state[1] = state[3] = 1;
  std::vector<double> bets(1 + coins);
  bets[2] = 1;
  CHECK(std::ranges::equal(planner.act(1, state, {.epochs = 0}), bets));
}

TEST_CASE("Closed-loop decisions allocate nothing", "[closed-loop]") {
  const Model model = GENERATE(wager(3), wager(14), wager(2, "Normal(0, 1) > 0"), inspection());
  PlanOptions options = cpu_options(Mode::Online);
  options.execution.threads = 2;
  options.budget.seconds = 0.02;
  Planner planner(model, options);
  const std::vector<double> input(model.size(planner.input()));
  planner.act(0, input);
  const std::int64_t before = allocations();
  for (const int step : {1, 0, 1, 0, 1}) {
    planner.act(step, input);
  }
  CHECK(allocations() == before);
}

TEST_CASE("A cancelled closed-loop planner still acts legally", "[closed-loop]") {
  const Model model = wager(14, "Bernoulli(0.5)", "horizon = 2; max-nondef-actions = 3;");
  PlanOptions options = cpu_options(Mode::Online);
  options.budget.seconds = 1000;
  Planner planner(model, options);
  planner.cancel();
  CHECK(std::ranges::count(planner.act(0, std::vector<double>(16)), 1.0) <= 3);
  CHECK(planner.statistics().status == Status::Interrupted);
}

TEST_CASE("A graph proves nothing that f32 may have decided", "[closed-loop]") {
  const auto [next, reward] =
      GENERATE(std::pair{"if (a) then n * 4097 else n", "if (n > 16785408 ^ n < 20000000) then 10 else ~a"},
               std::pair{"n + a", "ln[1 + exp[30.0 * n]] - a"},
               std::pair{"if (n == 1) then (if (a) then 2 else 3) else 3",
                         "(n == 2) * 100000003.0 - (n == 1 ^ a) * 100000000.0"},
               std::pair{"if (a ^ ~Bernoulli(0.99999999)) then 0 else n", "a - (n == 0) * 1000000000000.0"});
  CAPTURE(next, reward);
  const Model model = model_of(std::string(R"(
    pvariables { n : {state-fluent, int, default = 1}; a : {action-fluent, bool, default = false}; };
    cpfs { n' = )") + next +
                                   "; }; reward = " + reward + ";",
                               "horizon = 5;");
  CHECK(first_decision(model).second.status != Status::Converged);
}

} // namespace gradplan::testing
