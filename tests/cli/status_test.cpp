#include "cli/program.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

std::string one_action(const std::string& next, const std::string& reward, const std::string& more = "") {
  return problem_text(
      "pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };"
      "cpfs { x' = " +
      next + "; }; reward = " + reward + "; action-preconditions { abs[u] <= 2; };" + more);
}

} // namespace

TEST_CASE("The summary and the JSON say why planning stopped", "[cli]") {
  const ProblemFile problem(one_action("x + u", "-pow[x - 1, 2] - u * u"));
  const nlohmann::json solved = run({"plan", problem.path(), "--device", "cpu", "--json"}).document();
  CHECK(solved["status"] == "converged");
  CHECK(solved["method"] == "interior-point");
  CHECK(solved["residual"] < 1e-6);
  CHECK(solved["precision"] == "f32");
  CHECK_THAT(run({"plan", problem.path(), "--device", "cpu"}).output, Catch::Contains("converged (residual"));

  const nlohmann::json cut_short =
      run({"plan", problem.path(), "--device", "cpu", "--json", "-e", "30"}).document();
  CHECK(cut_short["status"] == "budget");
  CHECK(cut_short["method"] == "gradient");
  CHECK(cut_short["residual"].is_null());

  // There `status` marks an entry that failed.
  const nlohmann::json entry = run({"many", problem.path(), "--device", "cpu", "--json"}).document().at(0);
  CHECK(entry["plan_status"] == "converged");
  CHECK_FALSE(entry.contains("status"));
}

TEST_CASE("A search that finds nothing says so", "[cli]") {
  const ProblemFile problem(one_action("x + u * u", "x > 1000"));
  const Outcome outcome = run({"plan", problem.path(), "--device", "cpu", "--json"});
  CHECK(outcome.document()["status"] != "converged");
  CHECK_THAT(outcome.errors, Catch::Contains("no plan was found that does better than the default actions"));
}

TEST_CASE("Each broken invariant is reported with how often", "[cli]") {
  const ProblemFile problem(one_action("u + Normal(0, 1)", "u", "state-invariants { x <= 1; };"));
  const Words words{"plan", problem.path(), "--device", "cpu", "--confidence", "0.7", "--episodes", "1000"};
  CHECK_THAT(run(words).output, Catch::Contains("was broken in 2"));
  Words as_json = words;
  as_json.emplace_back("--json");
  CHECK(run(as_json).document()["broken_invariants"].at(0)["share"].get<double>() ==
        Approx(0.25).margin(0.05));
  CHECK(run({"plan", problem.path(), "--confidence", "95"}).status == 2);
}

} // namespace gradplan::testing
