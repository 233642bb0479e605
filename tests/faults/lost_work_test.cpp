#include "cli/program.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using nlohmann::json;

/// The best plan earns 0 and the no-op -3. About one step in `1 / chance` has a negative variance.
std::string faulty_bowl(const std::string& chance) {
  return R"(domain bowl {
    pvariables {
      x : {state-fluent, real, default = 0}; 
      u : {action-fluent, real, default = 0};
    };
    cpfs { x' = u; };
    reward = -pow[x' - 1, 2] + Normal(0, 0.0001 - Bernoulli()" +
         chance + R"());
    action-preconditions { u >= -2; u <= 2; };
  }
  instance one { domain = bowl; horizon = 3; discount = 1.0; })";
}

struct SavedWork {
  [[nodiscard]] double saved_return() const {
    return run({"simulate", sound.path(), "--policy", saved, "--json"}).document()["return"]["mean"];
  }

  ProblemFile sound{faulty_bowl("0")};
  ScratchFolder folder;
  std::string saved = folder.path() / "saved";
};

} // namespace

TEST_CASE_METHOD(SavedWork, "SIGTERM and SIGHUP save and report as Ctrl-C does", "[faults]") {
  const int signal = GENERATE(SIGTERM, SIGHUP);
  const std::string kind = GENERATE("plan", "network");
  Program program({sound.path(), "--policy", kind, "--time", "300", "-v", "--json", "--save", saved});
  program.interrupt_after("best return", signal);
  const Outcome outcome = program.finish();
  REQUIRE(outcome.status == 130);
  CHECK(json::parse(outcome.output)["interrupted"] == true);
  CHECK(saved_return() == Approx(json::parse(outcome.output)["return"]["mean"].get<double>()).margin(0.05));
  CHECK(json::parse(read_bytes(saved).value())["optimizer_state"]["epochs"] >= 0);
}

TEST_CASE_METHOD(SavedWork, "An error in a rare scoring episode leaves the policy saved", "[faults]") {
  const ProblemFile faulty(faulty_bowl("0.00001"));
  const std::string kind = GENERATE("plan", "network");
  const Outcome outcome =
      run({faulty.path(), "--policy", kind, "-e", "300", "--episodes", "1000000", "--save", saved});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, Contains("is saved in") && Contains("out of range"));
  CHECK(saved_return() > -0.2);
}

TEST_CASE_METHOD(SavedWork, "An interrupt ends scoring, with the episodes so far", "[faults]") {
  Words words =
      GENERATE(Words{"plan", "-e", "50"}, Words{"simulate"}, Words{"simulate", "--policy", "random"});
  words.insert(words.end(), {sound.path(), "--episodes", "2000000000", "-v", "--json"});
  Program program(words);
  program.interrupt_after("of 2000000000 episodes");
  const Outcome outcome = program.finish();
  REQUIRE(outcome.status == 130);
  const json result = json::parse(outcome.output)["return"];
  CHECK(json::parse(outcome.output)["interrupted"] == true);
  CHECK(result["episodes"] > 1);
  CHECK(result["episodes"] < 2000000000);
  CHECK_THAT(outcome.errors, Contains("scoring was interrupted"));
}

TEST_CASE_METHOD(SavedWork, "'act' saves once, even if a later line makes it plan again", "[faults]") {
  const Outcome outcome =
      run({"act", sound.path(), "-e", "5", "--save", "/dev/stdout"}, "{\"step\": 2}\n{\"step\": 0}\n");
  REQUIRE(outcome.status == 0);
  CHECK_THAT(replaced(outcome.output, "gradplan-policy", ""), !Contains("gradplan-policy"));
  CHECK_THAT(outcome.output, Contains("gradplan-policy"));
}

TEST_CASE_METHOD(SavedWork, "A compiler and its folder do not outlive the program", "[faults]") {
  const std::filesystem::path temporary = folder.path() / "tmp";
  const std::filesystem::path compiler = folder.path() / "c++";
  const std::filesystem::path pipe = folder.path() / "pipe";
  create_directory(temporary);
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  // Its child never ends by itself, and holds the pipe open for as long as it lives.
  write_bytes(compiler, "#!/bin/sh\ncase \"$*\" in *-shared*) (echo started; exec sleep 3600) >\"$PIPE\" ;; "
                        "*) exec g++ \"$@\" ;; esac\n");
  permissions(compiler, std::filesystem::perms::owner_all);
  const ScopedVariable variables[] = {{"TMPDIR", temporary},
                                      {"GRADPLAN_CXX", compiler},
                                      {"PIPE", pipe},
                                      {"GRADPLAN_CACHE_DIR", folder.path() / "cache"}};
  const Descriptor reading(open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  char byte = 0;
  {
    Program program({sound.path(), "--device", "cpu", "-e", "1"});
    program.interrupt_when([&] { return read(reading.number(), &byte, 1) == 1; }, GENERATE(SIGINT, SIGKILL));
    program.finish();
  }
  REQUIRE(byte == 's');
  const auto is_clean = [&] {
    return read(reading.number(), &byte, 1) == 0 && std::filesystem::is_empty(temporary);
  };
  for (int waits = 0; waits < 6000 && !is_clean(); ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  CHECK(is_clean());
}

TEST_CASE_METHOD(SavedWork, "A resumed 'many' writes the files that have gone missing", "[faults]") {
  const std::filesystem::path instances = folder.path() / "instances";
  create_directory(instances);
  const std::string text = faulty_bowl("0");
  const std::size_t cut = text.find("instance one");
  write_bytes(folder.path() / "domain.rddl", text.substr(0, cut));
  write_bytes(instances / "a.rddl", text.substr(cut));
  write_bytes(instances / "b.rddl", replaced(text.substr(cut), "horizon = 3", "horizon = 4"));
  const Words words{"many", "--domain",  folder.path() / "domain.rddl", instances, "-e",
                    "50",   "--results", folder.path() / "results",     "--save",  saved};
  const auto policy = [&](const char* name) { return std::filesystem::path(saved) / name; };
  REQUIRE(run(words).status == 0);
  const std::string first = read_bytes(policy("a.policy")).value();
  remove(policy("a.policy"));
  write_bytes(policy("b.policy"), "untouched");
  REQUIRE(run(words).status == 0);
  CHECK(read_bytes(policy("a.policy")) == first);
  CHECK(read_bytes(policy("b.policy")) == "untouched");
  const std::string journal = read_bytes(folder.path() / "results").value();
  REQUIRE(run(words).status == 0);
  CHECK(read_bytes(folder.path() / "results") == journal);
}

} // namespace gradplan::testing
