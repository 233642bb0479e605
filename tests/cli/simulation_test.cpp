#include "cli/program.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
using Catch::Contains;
using Catch::StartsWith;
using nlohmann::json;

TEST_CASE("check summarises a problem", "[cli]") {
  const json summary = run({"check", example("reservoirs"), "--json"}).document();
  CHECK(summary["states"] == 6);
  CHECK(summary["horizon"] == 30);
  CHECK(summary["stochastic"] == true);
  CHECK(summary["bounds"] ==
        json::parse(R"([{"fluent": "discharge", "lower": 0, "upper": 45, "reads_state": true}])"));
  CHECK_THAT(run({"check", example("navigation")}).output,
             Contains("deterministic") && Contains("-0.6 <= steer <= 0.6"));
}

TEST_CASE("The examples load with no warning", "[cli]") {
  const Outcome outcome = run({"check", example(GENERATE("lqr", "navigation", "reservoirs", "heating"))});
  CHECK(outcome.status == 0);
  CHECK(outcome.errors.empty());
}

TEST_CASE("The option --instance picks one of several, from files in either order", "[cli]") {
  const ProblemFile first(vending_machine);
  const ProblemFile second(
      "instance evening { domain = vending; non-fluents = cups; horizon = 7; discount = 1.0; }");
  CHECK(
      run({"check", second.path(), first.path(), "--instance", "evening", "--json"}).document()["horizon"] ==
      7);
  CHECK(
      run({"check", first.path(), second.path(), "--instance", "morning", "--json"}).document()["horizon"] ==
      3);
}

TEST_CASE("step answers each line on its own", "[cli]") {
  const ProblemFile problem(vending_machine);
  const std::string input =
      R"~({"state": {"level(small)": 4, "presses": 2, "busy": true}, "action": {"pour": 0.5, "press": true}})~"
      "\r\n\n{}\n"
      R"({"action": {"pour": 3}, "state": {"lamp": "@green"}})";
  json replies = run({"step", problem.path(), "--device", GENERATE("reference", "cpu")}, input).lines();
  REQUIRE(replies.size() == 3);
  CHECK(replies[0] == json::parse(R"~({
    "next": {"level(small)": {"mean": 4.5, "sd": 0}, "level(large)": {"mean": 2, "sd": 0},
             "presses": {"mean": 3, "sd": 0}, "busy": {"mean": 1, "sd": 0}, "lamp": {"mean": 1, "sd": 0}},
    "observation": {}, "reward": {"mean": 1.5, "sd": 0}, "terminal": 0, "legal": true})~"));
  CHECK(replies[1]["next"]["level(small)"]["mean"] == 0);
  CHECK(replies[1]["next"]["lamp"]["mean"] == 0);
  CHECK(replies[2]["next"]["lamp"]["mean"] == 1);
  CHECK(replies[2]["legal"] == false);
}

TEST_CASE("step points to the mistake in a line, after answering those before", "[cli]") {
  const ProblemFile problem(vending_machine);
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {R"({"state": {"busy": 2}})", "2:20: error: 'busy' takes true or false, found 2"},
      {R"({"state": {"presses": 1, "presses": 1.5}})",
       "2:37: error: 'presses' takes a whole number, found 1.5"},
      {R"({"state": {"lamp": "blue"}})",
       R"(2:20: error: 'lamp' takes one of "@red", "@green", found "blue")"},
      {R"({"state": {"lamp": 2}})", "2:20: error: 'lamp' takes one of"},
      {R"({"action": {"pour": null}})", "2:21: error: 'pour' takes a number, found null"},
      {R"({"action": {"pour": {"a": 1}}})", "2:21: error: 'pour' takes a number, found an object"},
      {R"({"action": {"puor": 1}})", "2:13: error: "},
      {R"({"states": {}})", R"(2:2: error: unknown key "states")"},
      {R"({"state": 3})", "2:11: error: expected an object of fluents, found 3"},
      {R"({"action": {"pour" 1}})", "2:20: error: invalid JSON"},
      {R"({"action": {"pour": 1e999}})", "2:25: error: invalid JSON"},
      {std::string(100'000, '['), "2:1: error: expected a JSON object, found an array"},
  };
  for (const auto& [line, message] : mistakes) {
    const Outcome outcome = run({"step", problem.path(), "--device", "reference"}, "{}\n" + line + "\n");
    CHECK(outcome.status == 3);
    CHECK_THAT(outcome.output, StartsWith(R"({"next")"));
    CHECK_THAT(outcome.errors, StartsWith("<stdin>:" + message));
  }
}

TEST_CASE("step draws its samples from the seed", "[cli]") {
  const auto sample = [](const char* seed) {
    return run({"step", example("reservoirs"), "--samples", "4000", "--seed", seed, "--device", "reference"},
               "{}")
        .document()["next"]["water(tarn)"];
  };
  const json water = sample("1");
  // 40 less seepage, and log-normal rain.
  CHECK(water["mean"] == Approx(39.6 + 6 * std::exp(0.15)).margin(0.4));
  CHECK(water["sd"] == Approx(6 * std::exp(0.15) * std::sqrt(std::expm1(0.3))).epsilon(0.2));
  CHECK(water == sample("1"));
  CHECK(water != sample("2"));
}

TEST_CASE("simulate scores the no-op and writes values by kind", "[cli]") {
  CHECK(run({"simulate", example("lqr"), "--json"}).document()["return"]["mean"] == Approx(-2057.4164));

  const ProblemFile problem(vending_machine);
  const Outcome outcome = run({"simulate", problem.path(), "--policy", "noop", "-hr", "2", "--json"});
  CHECK(outcome.document()["trajectory"].size() == 2);
  CHECK_THAT(outcome.output, Contains(R"~("level(large)": 1.5)~") && Contains(R"("presses": 0, )") &&
                                 Contains(R"("lamp": "@red")") && Contains(R"("press": false)"));
}

TEST_CASE("simulate's random policy stays within the bounds", "[cli]") {
  const ProblemFile problem(vending_machine);
  const json result =
      run({"simulate", problem.path(), "--policy", "random", "--episodes", "400", "--json"}).document();
  CHECK(result["return"]["episodes"] == 400);
  CHECK(result["return"]["mean"] == Approx(3 * (1 + 0.5)).margin(0.4));
  CHECK(result["violations"]["preconditions"] == 0);
}

TEST_CASE("A broken invariant is counted, and its place is given", "[cli]") {
  const Outcome outcome = run({"simulate", example("heating"), "--json"});
  CHECK(outcome.document()["violations"]["invariants"] > 0);
  CHECK_THAT(outcome.errors, Contains("heating.rddl:"));
}

TEST_CASE("Asking for the GPU with no GPU says why", "[cli]") {
  const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "");
  const Outcome outcome = run({GENERATE("plan", "simulate"), example("lqr"), "--device", "gpu"});
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.errors, Contains("CUDA_VISIBLE_DEVICES"));
}

} // namespace gradplan::testing
