#include "cli/program.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using nlohmann::json;

std::string page_of(Words words) {
  const ScratchFolder folder;
  words.insert(words.end(), {"--report", folder.path() / "run.html"});
  const Outcome outcome = run(words);
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
  return read_bytes(folder.path() / "run.html").value();
}

} // namespace

TEST_CASE("A saved plan is followed with no compiler, and planning goes on from it", "[cli]") {
  const ScratchFolder folder;
  const std::string saved = folder.path() / "it's saved";
  const json planned = run({"lqr", "-e", "200", "--save", saved, "--json"}).document();
  const double resumed = run({"lqr", "-e", "1", "--from", saved, "--json"}).document()["return"]["mean"];
  CHECK(resumed >= planned["return"]["mean"].get<double>() - 1e-3);

  const ScopedVariable compiler("GRADPLAN_CXX", "/absent");
  CHECK(run({"simulate", "lqr", "--policy", saved, "--json"}).document()["return"] == planned["return"]);
  const Outcome acted = run({"act", "lqr", "--from", saved}, R"({"step": 0})");
  CHECK(acted.lines().at(0)["action"] == planned["trajectory"][0]["action"]);
  CHECK(acted.errors.empty());
  CHECK(run({"simulate", "navigation", "--policy", saved}).status == 3);
}

TEST_CASE("Asking for a network from a saved plan gets a note", "[cli]") {
  const ScratchFolder folder;
  const std::string saved = folder.path() / "saved";
  REQUIRE(run({"lqr", "-e", "1", "--save", saved}).status == 0);
  const std::string command = GENERATE("plan", "many");
  const auto errors = [&](const char* kind) {
    return run({command, example("lqr"), "-e", "1", "--from", saved, "--policy", kind}).errors;
  };
  CHECK_THAT(errors("network"), Contains("--policy has no effect with --from, whose file holds a plan"));
  CHECK(errors("plan").empty());
}

TEST_CASE("A target that cannot be written is refused before planning", "[cli]") {
  const ProblemFile problem(vending_machine);
  const std::string flag = GENERATE("--save", "--report", "--logdir");
  const Outcome outcome = run({problem.path(), "--time", "500", flag, problem.path() + "/below"});
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.errors, Contains("cannot write '" + problem.path()));
  CHECK(run({problem.path(), flag, problem.path()}).status == (flag == "--logdir" ? 5 : 2));
  CHECK(read_bytes(problem.path()) == vending_machine);
}

TEST_CASE("A result is printed even if a file fails", "[cli]") {
  const Outcome outcome = run({"lqr", "-e", "1", "--report", "/dev/full", "--json"});
  CHECK(outcome.status == 5);
  CHECK(json::parse(outcome.output)["epochs"] == 1);
}

TEST_CASE("The report stands alone and has each chart", "[cli]") {
  const std::string page = page_of({"reservoirs", "-e", "50", "--viz", "navigation"});
  CHECK_THAT(page, Contains("<h3>Learning curve") && Contains("<h3>Path") && Contains("<h3>Returns") &&
                       Contains("<h3>water(tarn)") && Contains("<h3>discharge") &&
                       Contains(R"(class="band" fill)") && Contains(R"(class="bound" stroke)") &&
                       Contains("Median of 100 episodes"));
  CHECK_THAT(page, !Contains("src=") && !Contains("href=") && !Contains("<script") && !Contains("nan"));
  CHECK_THAT(page_of({"profile", "lqr", "--device", "cpu", "--sample-time", "0.001"}),
             Contains("<h3>By kernel") && Contains("<h3>By batch size") && Contains(">backward</text>"));
}

TEST_CASE("The report keeps the user's text as text", "[cli]") {
  const ProblemFile problem(
      replaced(vending_machine, "pour >= 0; pour <= 2; };", "pour >= 1; }; // <script>&"));
  CHECK_THAT(page_of({"simulate", problem.path()}), Contains("it&#39;s a $problem.rddl") &&
                                                        Contains("// &#60;script&#62;&#38;") &&
                                                        Contains("@green"));
}

} // namespace gradplan::testing
