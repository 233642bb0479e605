#include "core/files.hpp"
#include "support/planning.hpp"
#include "support/plants.hpp"
#include "support/policies.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <fstream>

namespace gradplan::testing {
namespace {

nlohmann::json document_in(const std::filesystem::path& file) {
  return nlohmann::json::parse(std::ifstream(file));
}

} // namespace

TEST_CASE("A file of version 2 follows its feedback, within the bounds", "[policy]") {
  Policy policy = Policy::load(Model::load({version_2_file("drift.rddl")}), version_2_file("plan.json"));
  // By Riccati's recursion the gains are -1.5 and then -1.
  CHECK(policy.act(0, std::array{1.0})[0] == Approx(-1.5));
  CHECK(policy.act(0, std::array{-2.0})[0] == Approx(3));
  CHECK(policy.act(1, std::array{3.0})[0] == Approx(-3));
  CHECK(policy.act(1, std::array{30.0})[0] == -4);
}

TEST_CASE("Feedback is saved, and followed wherever the plan is used", "[policy]") {
  const Model model = regulator(1.5, 200);
  Planner planner(model, cpu_options());
  const double earned = planner.evaluate().mean;
  REQUIRE(earned == Approx(-regulator_cost(1.5)));
  const ScratchFolder folder;
  planner.policy().save(folder.path() / "plan.json");
  CHECK(document_in(folder.path() / "plan.json")["version"] == 2);

  const auto loaded = std::make_shared<Policy>(Policy::load(model, folder.path() / "plan.json"));
  CHECK(loaded->evaluate().mean == earned);
  CHECK(loaded->act(7, std::array{0.3})[0] == planner.act(7, std::array{0.3})[0]);
  PlanOptions resumed = cpu_options(Mode::Offline, GENERATE(0, 20));
  resumed.start = loaded;
  Planner next(model, resumed);
  CHECK(next.evaluate().mean == earned);
  CHECK(next.policy().evaluate().mean == earned);
}

TEST_CASE("An update keeps the feedback until the plan is improved", "[policy]") {
  Planner planner(regulator(1.5, 200), cpu_options());
  planner.improve({});
  planner.update(regulator(1.4, 200));
  CHECK(planner.policy().evaluate().mean == Approx(-regulator_cost(1.4)).epsilon(0.05));
  CHECK(planner.evaluate().mean == Approx(-regulator_cost(1.4)));
}

TEST_CASE("A plan without feedback is saved as version 1", "[policy]") {
  Planner planner(store(""), cpu_options());
  planner.improve({});
  const ScratchFolder folder;
  planner.policy().save(folder.path() / "plan.json");
  CHECK(document_in(folder.path() / "plan.json")["version"] == 1);
}

TEST_CASE("Feedback that does not fit its plan is refused", "[policy]") {
  const auto [place, value] = GENERATE(table<const char*, const char*>({{"/links/0/0", "1"},
                                                                        {"/links/0/1", "-1"},
                                                                        {"/gains/1", "[]"},
                                                                        {"/expected", "[[1]]"},
                                                                        {"/gains/0/0", "null"}}));
  CAPTURE(place);
  nlohmann::json document = document_in(version_2_file("plan.json"));
  document["checksum"] = nullptr;
  document["plan"]["feedback"][nlohmann::json::json_pointer(place)] = nlohmann::json::parse(value);
  const ScratchFolder folder;
  std::ofstream(folder.path() / "plan.json") << document;
  const Model model = Model::load({version_2_file("drift.rddl")});
  CHECK_THAT(error_from([&] { Policy::load(model, folder.path() / "plan.json"); }),
             Catch::Contains("feedback"));
}

} // namespace gradplan::testing
