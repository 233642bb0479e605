#include "cli/program.hpp"
#include "support/environment.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <unistd.h>

namespace gradplan::testing {
using Catch::Contains;
using Catch::StartsWith;

TEST_CASE("Help and the version go to stdout", "[cli]") {
  CHECK_THAT(run({"--version"}).output, StartsWith("gradplan "));
  CHECK_THAT(run({"--help"}).output, Contains("simulate") && Contains("Examples:"));
  const Outcome help = run({"hindsight", "-h"});
  CHECK(help.status == 0);
  CHECK_THAT(help.output, Contains("--planning-horizon") && Contains("ProximalAdagrad"));
}

TEST_CASE("A wrong command line is refused with the cause", "[cli]") {
  const std::string file = example("lqr");
  const std::vector<std::pair<Words, std::string>> mistakes = {
      {{}, "expected a command or an RDDL file"},
      {{"chekc", file}, "'chekc' is neither a command nor a file"},
      {{"simualte", file}, "did you mean 'simulate'?"},
      {{"plan"}, "PROBLEM is required"},
      {{file, "--bogus"}, "--bogus"},
      {{file, "-hr", "0"}, "--horizon: expected a whole number from 1"},
      {{file, "-phr=2.5"}, "--planning-horizon: expected a whole number"},
      {{file, "-lrnan"}, "--learning-rate: expected a number above 0, found 'nan'"},
      {{file, "-b", "99999999999"}, "--batch-size: expected a whole number"},
      {{file, "--seed=-1"}, "--seed: expected a whole number from 0"},
      {{file, "--opt", "sgd"}, "expected one of RMSProp, Adam"},
      {{file, "--objective", "cvar:1.5"}, "0 < A <= 1"},
      {{file, "--device", "\033[2J"}, "found '?[2J'"},
      {{"step", file, "-e", "3"}, "not expected: -e"},
      {{"tensorplan", file, "-m", "online"}, "not expected: -m"},
      {{file, "--hidden", "128,"}, "--hidden: expected widths above 0"},
      {{file, "--gpus", "0,-1"}, "--gpus: expected numbers of GPUs"},
      {{file, "--num-gpu", "0", "--device", "gpu"}, "--num-gpus 0 contradicts"},
      {{file, "-m", "online", "--save", "plan.json"}, "--save needs an offline plan"},
      {{"hindsight", file, "-sch", "9", "1", "1"}, "a DELTA that leads from START towards FINAL"},
  };
  for (const auto& [words, cause] : mistakes) {
    const Outcome outcome = run(words);
    CAPTURE(words);
    CHECK(outcome.status == 2);
    CHECK(outcome.output.empty());
    CHECK_THAT(outcome.errors, Contains(cause));
  }
}

TEST_CASE("Bad input is refused with its place", "[cli]") {
  const ProblemFile misspelt(replaced(vending_machine, "reward = pour", "reward = puor"));
  const Outcome outcome = run({"check", misspelt.path()});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.errors, StartsWith(misspelt.path() + ":17:12:") && Contains("puor"));

  const Outcome absent = run({"absent.rddl", "--json"});
  CHECK(absent.status == 3);
  CHECK(absent.output.empty());
  CHECK_THAT(absent.errors, Contains("absent.rddl"));
}

TEST_CASE("A display that cannot suit the problem is refused before planning", "[cli]") {
  const ProblemFile one_real(replaced(vending_machine, "{small, large}", "{large}"));
  const Outcome outcome = run({one_real.path(), "--viz", "navigation"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Contains("needs two real state fluents"));
}

TEST_CASE("devices says what was found, and what to do about the rest", "[cli]") {
  const auto component = [](const std::string& name) {
    const nlohmann::json found = run({"devices", "--json"}).document()["components"];
    const auto named =
        std::ranges::find_if(found, [&](const nlohmann::json& one) { return one["name"] == name; });
    return named == found.end() ? nlohmann::json() : *named;
  };
  const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "");
  CHECK(component("compiler")["usable"] == true);
  // It is a program, but it compiles nothing.
  const ScopedVariable broken("GRADPLAN_CXX", "false");
  CHECK(component("compiler")["usable"] == false);
  CHECK(component("gpu")["usable"] == false);
  CHECK_THAT(run({"devices"}).output, Contains("compiler    missing") && Contains("Install g++") &&
                                          Contains("cpu         found") && Contains("\nnccl "));
}

TEST_CASE("A full disk is an error", "[cli]") {
  CHECK(Process({build_file("gradplan"), "--help"}, {.output = "/dev/full"}).wait() == 5);
}

TEST_CASE("A closed pipe ends the program quietly, and its files are still written", "[cli]") {
  const ScratchFolder folder;
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  close(ends[0]);
  const Descriptor writer(ends[1]);
  // Opening the pipe by name would wait for a reader, so the shell hands the descriptor on.
  const Words words = {"/bin/sh",
                       "-c",
                       "exec \"$@\" >&" + std::to_string(writer.number()),
                       "sh",
                       build_file("gradplan"),
                       "simulate",
                       "lqr",
                       "--report",
                       folder.path() / "run.html"};
  CHECK(Process(words, {.errors = folder.path() / "errors"}).wait() == 141);
  CHECK(read_bytes(folder.path() / "errors") == "");
  CHECK(read_bytes(folder.path() / "run.html").has_value());
}

} // namespace gradplan::testing
