#include "cli/program.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
using Catch::Contains;
using nlohmann::json;

TEST_CASE("plan reaches the Riccati optimum of the LQR example", "[cli]") {
  const json result = run({"plan", example("lqr"), "--device", "cpu", "--json"}).document();
  CHECK(result["return"]["mean"] == Approx(-161.71568).epsilon(1e-3));
  CHECK(result["return"]["episodes"] == 1);
  CHECK(result["device"] == "cpu");
  CHECK(result["seconds"]["total"] >= result["seconds"]["optimize"]);
  REQUIRE(result["trajectory"].size() == 40);
  double rewards = 0;
  for (const json& step : result["trajectory"]) {
    rewards += step["reward"].get<double>();
  }
  CHECK(result["return"]["mean"] == Approx(rewards));
}

TEST_CASE("Each example's plan is legal and far better than doing nothing", "[cli]") {
  const std::string file = example(GENERATE("navigation", "reservoirs", "heating"));
  const double idle = run({"simulate", file, "--json"}).document()["return"]["mean"];
  const json result = run({file, "--json"}).document();
  CAPTURE(file);
  CHECK(result["return"]["mean"] > idle / 2);
  CHECK(result["violations"] == json{{"preconditions", 0}, {"invariants", 0}});
}

TEST_CASE("tf-plan's first form takes its short options and prints its totals", "[cli]") {
  const Words words = {example("lqr"), "-hr", "5", "-e", "20", "-b", "8", "-lr", "0.05", "-m", "online"};
  Words as_json = words;
  as_json.emplace_back("--json");
  const json result = run(as_json).document();
  CHECK(result["epochs"] == 5 * 20);
  CHECK(result["plans"] == 8);
  CHECK(result["trajectory"].size() == 5);

  Words verbose = words;
  verbose.insert(verbose.end(), {"-v", "--viz=generic"});
  CHECK_THAT(run(verbose).output,
             Contains(">> Planning mode:   online") && Contains(">>> ROUND INIT, horizon = 5") &&
                 Contains("TIME = 4\n- action: burn(radial) = ") && Contains(">> stddev optimization time") &&
                 Contains(">> total reward = " + std::to_string(result["return"]["mean"].get<double>())));
}

TEST_CASE("tf-plan's last form has its defaults", "[cli]") {
  const ScratchFolder logs;
  const ScopedVariable temporary("TMPDIR", logs.path());
  const json offline = run({"tensorplan", example("navigation"), "--json"}).document();
  CHECK(offline["epochs"] == 500);
  CHECK(offline["plans"] == 128);
  CHECK(offline["trajectory"].size() == 40);
  CHECK(exists(logs.path() / "tfplan/batch=128/epoch_scheduler=None/epochs=500/hr=40/lr=0.001" /
               "opt=GradientDescent/planning_horizon=None/run0/data.csv"));

  const auto [command, mode] =
      GENERATE(std::pair("straightline", "online"), std::pair("hindsight", "hindsight"));
  const json online =
      run({command, example("reservoirs"), "-hr", "3", "-phr", "2", "-b", "16", "--episodes", "1", "--json"})
          .document();
  CHECK(online["mode"] == mode);
  CHECK(online["epochs"] == 3 * 500);
  CHECK(online["plans"] == 1);
  CHECK(online["samples"] == 16);
}

TEST_CASE("The generic display has the non-fluents and the intermediate fluents", "[cli]") {
  CHECK_THAT(run({"simulate", "navigation", "-hr", "1", "-v"}).output,
             Contains("- non-fluents: MOORING(east) = 10, MOORING(north) = 6, TOP-SPEED = 0.6") &&
                 Contains("\n- interms: squared-distance(kelp) = 13.84, "));
}

TEST_CASE("The epoch scheduler gives each step its epochs", "[cli]") {
  const auto epochs = [](const char* start, const char* last, const char* delta) {
    return run({"plan", "lqr", "-m", "online", "-hr", "5", "-e", "7", "-sch", start, last, delta, "--json"})
        .document()["epochs"];
  };
  CHECK(epochs("50", "25", "-10") == 50 + 40 + 30 + 25 + 25);
  CHECK(epochs("1", "6", "2") == 1 + 3 + 5 + 6 + 6);
}

TEST_CASE("Independent runs take seeds in turn, however many workers share them", "[cli]") {
  const auto plan = [](Words more) {
    more.insert(more.end(), {"reservoirs", "-e", "20", "-hr", "5", "--device", "cpu", "--json"});
    return run(more).document();
  };
  const json pooled = plan({"-ns", "2", "-nw", "2", "--seed", "4"});
  const double first = plan({"--seed", "4"})["return"]["mean"];
  const double second = plan({"--seed", "5"})["return"]["mean"];
  CHECK(first != second);
  CHECK(pooled["runs"][0]["return"]["mean"] == Approx(first));
  CHECK(pooled["runs"][1]["return"]["mean"] == Approx(second));
  CHECK(pooled["return"]["mean"] == Approx((first + second) / 2));
  CHECK(pooled["return"]["stderr"] == Approx(std::abs(first - second) / 2));
}

TEST_CASE("Every optimizer is known in any letter case, and improves on the no-op", "[cli]") {
  const std::string name = GENERATE("rmsprop", "ADAM", "GradientDescent", "adagrad", "AdaDelta",
                                    "proximalgradientdescent", "ProximalAdagrad");
  const ProblemFile problem(vending_machine);
  CAPTURE(name);
  CHECK(run({problem.path(), "--opt", name, "-e", "300", "--json"}).document()["return"]["mean"] > 3);
}

TEST_CASE("Under --json the displays go to stderr", "[cli]") {
  const Outcome outcome = run({example("navigation"), "-e", "50", "-v", "--viz", "navigation", "--json"});
  CHECK(outcome.document()["epochs"] == 50);
  CHECK_THAT(outcome.errors, Contains("across: position(east) from") && Contains(">> Training epochs: 50"));
}

TEST_CASE("act answers each state with an action", "[cli]") {
  const ProblemFile problem(vending_machine);
  const Words words = {"act", problem.path(), "-m", GENERATE("offline", "online")};
  const json replies = run(words, R"({"step": 0, "state": {}})"
                                  "\n"
                                  R"({"step": 1, "state": {"busy": true}})")
                           .lines();
  REQUIRE(replies.size() == 2);
  for (const json& reply : replies) {
    CHECK(reply["action"]["press"] == true);
    CHECK(reply["action"]["pour"] == Approx(2).margin(0.01));
  }
  CHECK_THAT(run(words, R"({"state": {}})").errors, Contains(R"(<stdin>:1:1: error: "step" is missing)"));
  CHECK_THAT(run(words, R"({"step": -1})").errors, Contains(R"(<stdin>:1:10: error: "step" takes)"));
}

TEST_CASE("act gives the line and column of a step past the horizon", "[cli]") {
  const ScratchFolder folder;
  const ProblemFile problem(vending_machine);
  const std::string saved = folder.path() / "saved";
  for (const Words& options :
       {Words{"-e", "2", "--save", saved}, {"-e", "2", "-m", "online"}, {"--from", saved}}) {
    Words words = {"act", problem.path()};
    words.insert(words.end(), options.begin(), options.end());
    const Outcome outcome = run(words, "{\"step\": 0}\n{\"step\": 3}\n");
    CHECK(outcome.status == 3);
    CHECK_THAT(outcome.output, Contains("action"));
    CHECK_THAT(outcome.errors,
               Contains("<stdin>:2:10: error: step 3 is outside the") && Contains("horizon of 3"));
  }
}

TEST_CASE("A look-ahead has a note offline, where it does nothing", "[cli]") {
  const ProblemFile problem(vending_machine);
  const auto errors = [&](const char* mode) {
    return run({problem.path(), "-m", mode, "-phr", "2", "-e", "1", "--device", "reference"}).errors;
  };
  CHECK_THAT(errors("offline"), Contains("--planning-horizon has no effect offline"));
  CHECK_THAT(errors("online"), !Contains("no effect"));
}

TEST_CASE("With no legal action, the status is 4 and the constraint's place is given", "[cli]") {
  const ProblemFile problem(replaced(vending_machine, "pour >= 0", "pour >= 5"));
  const Outcome outcome = run({problem.path()});
  CHECK(outcome.status == 4);
  CHECK_THAT(outcome.errors, Contains(problem.path() + ":18:"));
}

TEST_CASE("Ctrl-C reports and saves the best plan so far", "[cli]") {
  const ScratchFolder folder;
  const std::string saved = folder.path() / "saved";
  Program program({example("navigation"), "--time", "300", "-v", "--json", "--save", saved});
  program.interrupt_after("best return");
  const Outcome outcome = program.finish();
  REQUIRE(outcome.status == 130);
  const json result = json::parse(outcome.output);
  CHECK(result["interrupted"] == true);
  CHECK(result["trajectory"].size() == 30);
  CHECK(run({"simulate", "navigation", "--policy", saved, "--json"}).document()["return"] ==
        result["return"]);
}

} // namespace gradplan::testing
