#include "cli/program.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gradplan::testing {
using Catch::Contains;
using Catch::StartsWith;
using nlohmann::json;

TEST_CASE("data.csv has tf-plan's columns, quoted where they need it", "[cli]") {
  const ScratchFolder logs;
  const ProblemFile problem(R"(domain d {
    types { t : {@a, @b}; };
    pvariables {
      z : {state-fluent, int, default = 1};
      link(t, t) : {state-fluent, bool, default = true};
      after : {interm-fluent, real, level = 2};
      before : {interm-fluent, real, level = 1};
      u : {action-fluent, t, default = @b};
    };
    cpfs { before = z / 4; after = before + 10; z' = 2 * z; link'(?i, ?j) = (?i == ?j); };
    reward = -after;
  }
  instance i { domain = d; horizon = 2; })");
  std::filesystem::create_directory(logs.path() / "run6");
  REQUIRE(run({"simulate", problem.path(), "--logdir", logs.path(), "--episodes", "3"}).status == 0);
  CHECK(read_bytes(logs.path() / "run7" / "data.csv").value() ==
        "\"link(@a,@a)\",\"link(@a,@b)\",\"link(@b,@a)\",\"link(@b,@b)\",z,u,before,after,reward,done\n"
        "1.0,1.0,1.0,1.0,1.0,1.0,0.25,10.25,-10.25,0.0\n"
        "1.0,0.0,0.0,1.0,2.0,1.0,0.5,10.5,-10.5,1.0\n");
  const std::string episodes = read_bytes(logs.path() / "run7" / "episodes.csv").value();
  CHECK_THAT(episodes, StartsWith("episode,step,\"link") && Contains("\n2,1,1.0,0.0,"));
}

TEST_CASE("CSV columns are sorted as tf-plan sorts them, and no two have one name", "[cli]") {
  const ScratchFolder logs;
  const ProblemFile problem(R"(domain d {
    pvariables {
      pos : {state-fluent, int, default = 1};
      pos-max : {state-fluent, int, default = 2};
      pos2 : {state-fluent, int, default = 3};
      done : {state-fluent, int, default = 4};
      step : {action-fluent, int, default = 5};
      episode : {action-fluent, int, default = 6};
      reward : {interm-fluent, int};
    };
    cpfs { pos' = pos; pos-max' = pos-max; pos2' = pos2; done' = done; reward = 7; };
    reward = reward + 1;
  }
  instance i { domain = d; horizon = 1; })");
  REQUIRE(run({"simulate", problem.path(), "--logdir", logs.path(), "--episodes", "2"}).status == 0);
  CHECK(read_bytes(logs.path() / "run0" / "data.csv").value() ==
        "done(),pos-max,pos,pos2,episode,step,reward(),reward,done\n4.0,2.0,1.0,3.0,6.0,5.0,7.0,8.0,1.0\n");
  CHECK_THAT(read_bytes(logs.path() / "run0" / "episodes.csv").value(),
             StartsWith("episode,step,done(),pos-max,pos,pos2,episode(),step(),reward(),reward,done\n"));
}

TEST_CASE("An intermediate fluent that is not a number is written as nan", "[cli]") {
  const ScratchFolder logs;
  const ProblemFile problem(R"(domain d {
    pvariables {
      x : {state-fluent, real, default = -1};
      a : {interm-fluent, real};
      b : {interm-fluent, real};
    };
    cpfs { x' = x; a = sqrt[x]; b = -a; };
    reward = x;
  }
  instance i { domain = d; horizon = 1; })");
  const Outcome outcome =
      run({"simulate", problem.path(), "--device", "reference", "--logdir", logs.path(), "--viz", "generic"});
  CHECK_THAT(outcome.output, Contains("a = nan, b = nan"));
  CHECK(read_bytes(logs.path() / "run0" / "data.csv").value() ==
        "x,a,b,reward,done\n-1.0,nan,nan,-1.0,1.0\n");
}

TEST_CASE("A config file overrides the command line, and the logged one repeats the run", "[cli]") {
  const ScratchFolder logs;
  const std::string config = logs.path() / "my config.json";
  write_bytes(config, R"({"batch_size": 4, "horizon": 3.0, "optimizer": "Adam", "learning_rate": 1e-1,
                          "epoch_scheduler": [9, 5, -3], "planning_horizon": null, "verbose": false})");
  const json first =
      run({"straightline", "lqr", "-b", "9", "-v", "-c", config, "--logdir", logs.path(), "--json"})
          .document();
  CHECK(first["samples"] == 4);
  CHECK(first["epochs"] == 9 + 6 + 5);

  const std::filesystem::path folder =
      logs.path() /
      "batch=4/epoch_scheduler=(9, 5, -3)/epochs=500/hr=3/lr=0.1/opt=Adam/planning_horizon=None";
  const json logged = json::parse(read_bytes(folder / "config.json").value());
  CHECK(logged["batch_size"] == 4);
  CHECK_FALSE(logged.contains("verbose"));
  const Words again = {"straightline", "lqr",       "-c",    folder / "config.json",
                       "--logdir",     logs.path(), "--json"};
  CHECK(run(again).document()["runs"][0]["folder"] == (folder / "run1").string());
  CHECK(read_bytes(folder / "run1" / "data.csv").value() == read_bytes(folder / "run0" / "data.csv").value());

  write_bytes(folder / "config.json", replaced(read_bytes(config).value(), "{", R"({"warm_start": 0, )"));
  CHECK(run(again).document()["return"]["mean"] != first["return"]["mean"]);
}

TEST_CASE("A wrong config file is refused with its place", "[cli]") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"{\n  \"batch_sise\": 4}",
       R"(:2:3: error: plan has no option "batch_sise"; did you mean 'batch_size'?)"},
      {R"({"epochs": 2.5})", R"(:1:2: error: "epochs" takes a whole number)"},
      {R"({"verbose": "no"})", R"(:1:2: error: "verbose" takes true or false)"},
      {R"({"epochs": 1,})", ":1:14: error: invalid JSON"},
      {R"({"epochs": 1e999})", "error: invalid JSON"},
      {"[1]", ":1:1: error: expected a JSON object"},
      {"", ":1:1: error: invalid JSON"},
      {std::string(100'000, '['), ":1:4: error: an option takes"},
  }));
  const ProblemFile config(text);
  const Outcome outcome = run({"lqr", "--config", config.path()});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, StartsWith(config.path()) && Contains(message));
}

} // namespace gradplan::testing
