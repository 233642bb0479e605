#include "cli/program.hpp"
#include "support/tracking.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

struct TrackingFiles {
  TrackingFiles() { write_bytes(csv, "time;goal\n08:00;1\n09:00;-2\n10:00;3\n11:00;0,5\n"); }

  [[nodiscard]] Outcome command(const std::string& name, Words more, const std::string& input = "") const {
    more.insert(more.begin(), {name, problem.path(), "--series", csv});
    return run(more, input);
  }

  ProblemFile problem{tracking_text()};
  std::string csv = problem.path() + ".csv";
};

double u_of(const nlohmann::json& step) {
  return step.at("action").at("u");
}

} // namespace

TEST_CASE_METHOD(TrackingFiles, "Series and --set serve every command that runs a problem", "[cli][series]") {
  const nlohmann::json plan =
      command("plan", {"--json", "--set", "LIMIT=2", "--set", "x = 4", "--report", csv + ".html"}).document();
  CHECK(plan["trajectory"][0]["state"]["x"] == 4);
  CHECK(u_of(plan["trajectory"][2]) == Approx(2));
  CHECK(u_of(plan["trajectory"][3]) == Approx(0.5).margin(1e-4));
  CHECK_THAT(read_bytes(csv + ".html").value_or(""), Catch::Contains("Series") && Catch::Contains("GOAL"));
  CHECK(command("simulate", {"--json"}).document()["return"]["mean"] == Approx(-14.25));
  CHECK(command("profile", {"--json", "--quick", "--sample-time", "0.001"}).document()["horizon"] == 4);
  const Words many = {"--json", "--results", csv + ".jsonl", "-e", "0"};
  CHECK(command("many", many).document()[0]["return"]["mean"] == Approx(-14.25));
  write_bytes(csv, "GOAL\n1\n1\n1\n1\n");
  CHECK(command("many", many).document()[0]["return"]["mean"] == Approx(-4));
  CHECK(command("plan", {"--save", csv}).status == 2);
}

TEST_CASE("Every kind of value can be set, and a wrong one is explained", "[cli]") {
  const ProblemFile problem(problem_text(R"(
    types { colour : {@red, @blue}; };
    pvariables {
      ON : {non-fluent, bool, default = false}; W(colour, colour) : {non-fluent, int, default = 0};
      c : {state-fluent, colour, default = @red};
    };
    cpfs { c' = c; };
    reward = ON * W(c, @red);)"));
  const auto with = [&](const std::string& setting) {
    return run({"simulate", problem.path(), "--device", "reference", "--json", "--set", "ON=true", "--set",
                "c=blue", "--set", setting});
  };
  CHECK(with(GENERATE("W(@blue, red)=3", "W___blue__red=3")).document()["return"]["mean"] == 30);
  for (const auto& [setting, message] : {std::pair{"ON", "NAME=VALUE"},
                                         {"OM=1", "did you mean 'ON'"},
                                         {"c=green", "one of its values"},
                                         {"W(red,red)=0.5", "its type does not have"},
                                         {"ON=maybe", "true or false"}}) {
    const Outcome outcome = with(setting);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, Catch::Contains(message));
  }
}

TEST_CASE_METHOD(TrackingFiles, "act takes forecasts and non-fluents for ever, and shows its plan",
                 "[cli][series]") {
  const nlohmann::json answers = command("act", {"--receding", "-phr", "2"}, R"({"step": 1}
    {"step": 100, "series": {"GOAL": [2, 4]}, "detail": true}
    {"step": 101, "non_fluents": {"LIMIT": 3}}
    {"step": 102, "series": {"LIMIT": [1, 2], "FLOOR": [0, 0, 9]}, "detail": true}
    {"step": 200, "non_fluents": {"GOAL": -1, "FLOOR": -5}})")
                                     .lines();
  CHECK(u_of(answers.at(0)) == Approx(-2).margin(1e-3));
  CHECK(!answers[0].contains("plan"));
  CHECK(u_of(answers.at(1)) == Approx(2).margin(1e-3));
  CHECK(u_of(answers[1]["plan"].at(1)) == Approx(4).margin(1e-3));
  CHECK(answers[1]["status"] == "converged");
  CHECK(answers[1]["broken"] == nlohmann::json::array());
  CHECK(u_of(answers.at(2)) == Approx(3));
  CHECK(u_of(answers.at(3)) == Approx(1));
  CHECK_THAT(answers[3]["broken"].at(0), Catch::Contains("x >= FLOOR"));
  CHECK(u_of(answers.at(4)) == Approx(-1).margin(1e-3));
}

TEST_CASE_METHOD(TrackingFiles, "With --keep-going a wrong line gets an error, and changes nothing",
                 "[cli]") {
  const std::vector<std::pair<std::string, std::string>> wrong = {
      {"{", "JSON"},
      {R"({"series": {"GOAL": [9]}})", "is missing"},
      {R"({"step": 1, "series": {"GOAL": [9], "GAOL": [1]}})", "did you mean 'GOAL'"},
      {R"({"step": 1, "series": {"GOAL": []}})", "an empty array"},
      {R"({"step": 1, "series": {"GOAL": 9}})", "takes an array of numbers"},
      {R"({"step": 1, "series": {"GOAL": [[9]]}})", "takes an array of numbers"},
      {R"({"step": 1, "non_fluents": {"GOAL": true}})", "takes a number"},
      {R"({"step": 1, "detail": 1})", "true or false"},
      {R"({"step": 4, "non_fluents": {"GOAL": 5, "LIMIT": -4}})", "outside the horizon"}};
  std::string input;
  for (const auto& [line, message] : wrong) {
    input += line + '\n';
  }
  const nlohmann::json answers =
      command("act", {"-m", "online", "--keep-going"}, input + R"({"step": 1})").lines();
  REQUIRE(answers.size() == wrong.size() + 1);
  for (std::size_t line = 0; line < wrong.size(); ++line) {
    CHECK_THAT(answers[line].at("error"), Catch::StartsWith("<stdin>:" + std::to_string(line + 1)) &&
                                              Catch::Contains(wrong[line].second));
  }
  CHECK(u_of(answers.back()) == Approx(-2).margin(1e-3));
  CHECK(command("act", {"-m", "online"}, input).status == 3);
}

TEST_CASE("act understands pyRDDLGym's names", "[cli]") {
  const ProblemFile problem(problem_text(R"(
    types { colour : {@red, @blue}; };
    pvariables {
      goal(colour) : {state-fluent, real, default = 0}; c : {state-fluent, colour, default = @red};
      u : {action-fluent, real, default = 0};
    };
    cpfs { goal'(?c) = goal(?c); c' = c; };
    reward = -pow[u - goal(c), 2];)"));
  const Outcome outcome =
      run({"act", problem.path()}, R"({"step": 0, "state": {"goal___blue": 2, "c": "blue"}})");
  CHECK(u_of(outcome.lines().at(0)) == Approx(2).margin(1e-3));
}

TEST_CASE_METHOD(TrackingFiles, "A saved plan that begins in another state warns", "[cli]") {
  const std::string saved = csv + ".policy";
  CHECK(command("plan", {"--set", "x=1", "--save", saved}).status == 0);
  const Outcome own = command("act", {"--from", saved}, R"({"step": 0, "state": {"x": 1}, "detail": true})");
  CHECK(own.errors.empty());
  CHECK(own.lines().at(0)["plan"].size() == 4);
  CHECK_THAT(command("act", {"--from", saved}, R"({"step": 0})").errors,
             Catch::Contains("another initial state"));
  CHECK_THAT(command("act", {"--from", saved}, R"({"step": 1, "series": {"GOAL": [3]}})").errors,
             Catch::Contains("not made again") && Catch::Contains("'GOAL' ends at step 1"));
  CHECK_THAT(command("simulate", {"--policy", saved}).errors, Catch::Contains("another initial state"));
}

TEST_CASE_METHOD(TrackingFiles, "bundle writes what --bundle reads", "[cli][bundle]") {
  const std::string folder = csv + ".kernels";
  CHECK(command("bundle", {"--receding"}).status == 2);
  CHECK(command("bundle", {"--receding", "--output", folder, "--json"}).document()["gpu"].is_null());
  CHECK(u_of(command("act", {"--receding", "--bundle", folder}, R"({"step": 2})").lines().at(0)) ==
        Approx(3).margin(1e-3));
  const Outcome other = run({"plan", example("lqr"), "--bundle", folder});
  CHECK(other.status == 3);
  CHECK_THAT(other.errors, Catch::Contains("bundle.json:1:1: the bundle was made for another problem"));
}

} // namespace gradplan::testing
