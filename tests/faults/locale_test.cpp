#include "cli/program.hpp"
#include "support/environment.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"
#include "support/planning.hpp"
#include "support/policies.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <locale>

namespace gradplan::testing {
namespace {

/// A locale that writes 1.234,5, built for the test since few machines have one installed.
struct German {
  static constexpr const char* kName = "de_DE.ISO-8859-1";

  German() {
    const auto program = find_program("localedef");
    if (program &&
        Process({*program, "-i", "de_DE", "-f", "ISO-8859-1", folder.path() / kName}, {}).wait() == 0) {
      why_missing.clear();
    }
  }
  German(const German&) = delete;
  German& operator=(const German&) = delete;
  ~German() { std::locale::global(std::locale::classic()); }

  ScratchFolder folder;
  ScopedVariable path{"LOCPATH", folder.path()};
  std::string why_missing = "localedef cannot build a German locale";
};

/// Takes numbers through all that reads or writes them, and returns the saved files.
std::string round_trip() {
  const ScratchFolder folder;
  const ScopedVariable cold("GRADPLAN_CACHE_DIR", folder.path());
  const Model model = model_of(R"(
    pvariables { x : { state-fluent, real, default = 0.25 }; a : { action-fluent, real, default = 0 }; };
    cpfs { x' = 0.5 * x + a; };
    reward = -pow[x' - 1234.5, 2];
    action-preconditions { a >= -1.5; a <= 2.75; };)",
                               "horizon = 1200;");
  Planner planner(model, cpu_options(Mode::Offline, 50));
  CHECK(planner.act(0, model.initial_state())[0] == 2.75);
  planner.policy().save(folder.path() / "plan");
  CHECK(Policy::load(model, folder.path() / "plan").evaluate().mean == planner.evaluate().mean);
  const Model kiln = Model::load({version_1_file("kiln.rddl")});
  Policy::load(kiln, version_1_file("network.json")).save(folder.path() / "network");
  return read_bytes(folder.path() / "plan").value() + read_bytes(folder.path() / "network").value();
}

} // namespace

TEST_CASE_METHOD(German, "A host's decimal-comma locale changes nothing", "[faults]") {
  SKIP_IF(why_missing);
  const std::string plain = round_trip();
  // This calls setlocale too.
  std::locale::global(std::locale(kName));
  REQUIRE(std::to_string(1.5) == "1,500000");
  CHECK((round_trip() == plain));
  CHECK(std::to_string(1.5) == "1,500000");
}

TEST_CASE_METHOD(German, "The program reads and writes decimal points in any locale", "[faults]") {
  SKIP_IF(why_missing);
  const ProblemFile problem(replaced(vending_machine, "pour <= 2;", "pour <= 1.25;"));
  const ScopedVariable language("LC_ALL", kName);
  const ScopedVariable cold("GRADPLAN_CACHE_DIR", folder.path());
  Words job = {"plan", problem.path(), "--device", "cpu", "-e", "200", "-lr", "0.25"};
  CHECK_THAT(run(job).output, Catch::Contains("6.75"));
  job.emplace_back("--json");
  CHECK(run(job).document()["return"]["mean"] == 6.75);
  CHECK(run({"plan", problem.path(), "-lr", "0,25"}).status == 2);
}

} // namespace gradplan::testing
