#include "cli/program.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;

/// Lays out what pip would install, in a folder of packages.
void install_packages(const std::filesystem::path& site) {
  const std::filesystem::path domain = site / "rddlrepository/archive/shops/Vending/MDP";
  create_directories(domain);
  write_bytes(domain / "__init__.py", "info = {\n  'name': 'Vending_MDP',\n  \"context\": \"shops\"\n}");
  const std::size_t split = vending_machine.find("non-fluents cups");
  write_bytes(domain / "domain.rddl", vending_machine.substr(0, split));
  write_bytes(domain / "instance2.rddl", vending_machine.substr(split));
  write_bytes(domain / "instance10.rddl", replaced(vending_machine.substr(split), "morning", "evening"));
  create_directories(site / "rddlgym/files");
  write_bytes(site / "rddlgym/files/Vending-v1.rddl", replaced(vending_machine, "morning", "night"));
}

std::string instance_of(Words problem) {
  problem.insert(problem.begin(), {"check", "--json"});
  return run(problem).document()["instance"];
}

} // namespace

TEST_CASE("Installed problems are found by their ids", "[cli]") {
  const ScratchFolder prefix;
  const std::filesystem::path site = prefix.path() / "lib/python3.12/site-packages";
  install_packages(site);
  const std::string name = GENERATE("VIRTUAL_ENV", "PYTHONPATH", "GRADPLAN_PATH");
  const ScopedVariable variable(name.c_str(),
                                name == "VIRTUAL_ENV" ? prefix.path().string() : "/absent:" + site.string());
  CHECK(instance_of({"Vending_MDP_shops", "2"}) == "morning");
  CHECK(instance_of({"Vending_MDP_shops", "10"}) == "evening");
  CHECK(instance_of({"Vending-v1"}) == "night");
  CHECK(instance_of({"navigation"}) == "homeward");

  CHECK_THAT(run({"Vending_MDP_shops", "3"}).errors, Contains("has no instance '3'; it has 2, 10"));
  CHECK_THAT(run({"Vending_MDP_shops"}).errors, Contains("needs an instance"));
  const Outcome misspelt = run({"check", "vending_mdp_shop", "2"});
  CHECK(misspelt.status == 3);
  CHECK_THAT(misspelt.errors, Contains("did you mean 'Vending_MDP_shops'"));
}

TEST_CASE("A name that two files share is refused, and GRADPLAN_PATH comes before the examples", "[cli]") {
  const ScratchFolder folder;
  for (const char* part : {"one", "two"}) {
    create_directory(folder.path() / part);
    write_bytes(folder.path() / part / "twin.rddl", vending_machine);
  }
  create_directory_symlink(folder.path(), folder.path() / "loop");
  write_bytes(folder.path() / "lqr.rddl", vending_machine);
  const ScopedVariable variable("GRADPLAN_PATH", folder.path());
  CHECK_THAT(run({"check", "twin"}).errors, Contains("one/twin.rddl' or '"));
  CHECK(instance_of({"lqr"}) == "morning");
}

} // namespace gradplan::testing
