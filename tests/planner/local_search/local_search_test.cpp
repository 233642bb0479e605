#include "planner/local_search/local_search.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Pays 1 for each step at which exactly the right switch is on: an optimum of 6, and no gradient unrelaxed.
Model switchboard() {
  return model_of(R"(
    pvariables {
      odd : {state-fluent, bool, default = false};
      a : {action-fluent, bool, default = false}; b : {action-fluent, bool, default = false};
    };
    cpfs { odd' = ~odd; };
    reward = if (odd) then (a ^ ~b) else (b ^ ~a);)",
                  "horizon = 6;");
}

} // namespace

TEST_CASE("Local moves never lose ground, keep within bounds, and report true returns", "[local search]") {
  TestSearch test(bowl(), {.plans = 4});
  LocalMoves moves(test.task, test.search.evaluator, 4, test.search.state.random);
  const EvaluationRequest request{test.search.start};
  std::vector<double> best = test.best();
  moves.start(best, request);
  CHECK_FALSE(moves.take_best(best));
  Replay replay(test.task);
  double value = -3;
  for (int batch = 0; batch < 200; ++batch) {
    moves.try_moves(request, test.population->trainer(), 4);
    moves.take_best(best);
    const double next = replay.score(test.search.start, best).value;
    REQUIRE(next >= value);
    REQUIRE(std::ranges::all_of(best, [](double u) { return std::abs(u) <= 2; }));
    value = next;
  }
  CHECK(value > -0.01);
}

TEST_CASE("Local search solves what has no gradient, and its share of the effort grows", "[local search]") {
  const bool with_moves = GENERATE(false, true);
  TestSearch test(switchboard(), {.plans = 1, .samples = 32, .relax = false});
  test.search.add<PopulationSearch>(*test.population);
  if (with_moves) {
    test.search.add<LocalSearch>(*test.population);
  }
  CHECK(test.search.improve({}, true).best_return == (with_moves ? 6 : 0));
  CHECK((test.search.state.move_share > kLocalSearch.usual_share) == with_moves);
  CHECK(test.plan(0) == test.best());
}

TEST_CASE("Fixed epochs make no local moves", "[local search]") {
  TestSearch test(switchboard(), {.plans = 1, .samples = 32, .relax = false});
  test.search.add<PopulationSearch>(*test.population);
  test.search.add<LocalSearch>(*test.population);
  CHECK(test.search.improve({.epochs = 200}).best_return == 0);
}

} // namespace gradplan::testing
