#include "cli/program.hpp"
#include "support/models.hpp"

#include <gradplan/policy.hpp>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {

TEST_CASE("act gives a network the observations of a POMDP, and never the state", "[cli]") {
  const ProblemFile problem(problem_text(R"(
    pvariables {
      x : {state-fluent, real, default = 3.0};
      seen : {observ-fluent, real};
      push : {action-fluent, real, default = 0.0};
    };
    cpfs { x' = x + push; seen = Normal(x', 1); };
    reward = -abs[x];)"));
  const std::string saved = problem.path() + ".policy";
  const Words training = {problem.path(), "--policy", "network", "--hidden", "4",     "--window", "2",
                          "-e",           "20",       "--save",  saved,      "--json"};
  CHECK(run(training).document()["policy"] == "network");
  Policy policy = Policy::load(Model::load({problem.path()}), saved);
  policy.act(0, {});
  const double expected = policy.act(1, std::array{0.5})[0];

  const auto second = [&](const std::string& line) {
    return run({"act", problem.path(), "--from", saved}, "{\"step\": 0}\n" + line);
  };
  CHECK(second(R"({"step": 1, "observation": {"seen": 0.5}})").lines().at(1)["action"]["push"] == expected);
  CHECK(second(R"({"step": 1, "state": {"x": 7, "seen": 0.5}})").lines().at(1)["action"]["push"] == expected);
  CHECK(second(R"({"step": 1, "observation": {"seen": -2}})").lines().at(1)["action"]["push"] != expected);
  CHECK_THAT(second(R"({"step": 1, "state": {"x": 7}})").errors,
             Catch::Contains(R"(<stdin>:2:1: error: "observation" is missing)"));
}

} // namespace gradplan::testing
