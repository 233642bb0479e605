#include "mpi/mpi_job.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <csignal>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

Words planning(const Words& more) {
  Words words{"plan", example("reservoirs"), "--json", "--device", "cpu", "--precision", "f64", "-hr", "6"};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

std::vector<int> column(const Json& document, const char* key) {
  std::vector<int> values;
  for (const Json& share : document.at("shares")) {
    values.push_back(share.at(key));
  }
  return values;
}

/// The whole of stdout must be one document, so only one rank can have printed.
Json same_as_one_process(int ranks, const Words& arguments, double tolerance = 1e-9) {
  Json shared = MpiJob(ranks, arguments).finish().document();
  const Json alone = run(arguments).document();
  CHECK(shared["return"]["mean"].get<double>() ==
        Approx(alone["return"]["mean"].get<double>()).epsilon(tolerance));
  for (const char* key : {"epochs", "plans", "samples", "violations"}) {
    CHECK(shared[key] == alone[key]);
  }
  return shared;
}

} // namespace

TEST_CASE("Two ranks share one plan's samples, and find what one process finds", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = same_as_one_process(2, planning({"-b", "45", "-e", "30", "--threads", "1"}));
  CHECK(column(document, "samples") == std::vector{23, 22});
  CHECK(column(document, "rank") == std::vector{0, 1});
  CHECK(document["return"] != run(planning({"-b", "23", "-e", "30"})).document()["return"]);
}

TEST_CASE("Two ranks share out plans, and find what one process finds", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = same_as_one_process(2, planning({"--plans", "71", "-e", "30", "--threads", "1"}));
  CHECK(column(document, "plans") == std::vector{36, 35});
}

TEST_CASE("Two ranks share a network's samples, and find what one process finds", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = same_as_one_process(2,
                                            planning({"--policy", "network", "--hidden", "8", "-b", "45",
                                                      "-e", "12", "-lr", "0.01", "--threads", "1"}),
                                            1e-6);
  CHECK(column(document, "samples") == std::vector{23, 22});
}

TEST_CASE("Two ranks share out online episodes, and find what one process finds", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = same_as_one_process(
      2, planning({"-m", "online", "--episodes", "5", "-b", "45", "-e", "10", "--threads", "1"}));
  CHECK(column(document, "episodes") == std::vector{3, 2});
}

TEST_CASE("A rank with nothing to do does not block the others", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = same_as_one_process(3, planning({"-b", "2", "-e", "30", "--threads", "1"}));
  CHECK(column(document, "samples") == std::vector{1, 1, 0});
}

TEST_CASE("Ranks under a time limit run the epochs that rank 0 decides on", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Json document = MpiJob(2, planning({"-b", "45", "--time", "1000", "-e", "70"})).finish().document();
  CHECK(document["epochs"] == 70);
  CHECK(document["shares"].size() == 2);
}

TEST_CASE("A job's summary has no colour codes, wherever mpirun sends it", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const Outcome outcome =
      MpiJob(2, {"plan", example("lqr"), "-e", "5"}, "export TERM=xterm; unset NO_COLOR").finish();
  CHECK_THAT(outcome.output, Contains("violations  none\n") && !Contains("\033"));
}

TEST_CASE("A rank that fails ends the job with its reason", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const std::string rank = GENERATE("0", "1");
  const std::string prelude = "[ $rank != " + rank + " ] || export GRADPLAN_CXX=no-such-compiler";
  const Outcome outcome = MpiJob(2, planning({"-b", "45", "-e", "30"}), prelude).finish();
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.errors, Contains("no-such-compiler") && Contains("rank " + rank));
  CHECK(outcome.output.empty());
}

TEST_CASE("A rank that is killed ends the job", "[mpi]") {
  SKIP_WITHOUT_MPI();
  MpiJob job(2, planning({"-b", "45", "--time", "1000", "-v"}));
  job.signal_after("best", 1, SIGKILL);
  const Outcome outcome = job.finish();
  CHECK(outcome.status == 128 + SIGKILL);
  CHECK_THAT(outcome.errors, Contains("rank 1"));
}

TEST_CASE("Ranks that are interrupted report the best plan so far", "[mpi]") {
  SKIP_WITHOUT_MPI();
  MpiJob job(2, planning({"-b", "45", "--time", "1000", "-v"}));
  job.signal_after("best", 1, SIGINT);
  job.signal_after("best", 0, SIGINT);
  const Outcome outcome = job.finish();
  CHECK(outcome.status == 130);
  CHECK(Json::parse(outcome.output)["interrupted"] == true);
}

TEST_CASE("Bad input is reported once, with the plain program's status", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const ProblemFile broken("domain {");
  const Outcome alone = run({"plan", broken.path()});
  const Outcome outcome = MpiJob(2, {"plan", broken.path()}).finish();
  CHECK(outcome.status == 3);
  REQUIRE_THAT(outcome.errors, Contains(alone.errors));
  CHECK(outcome.errors.find(alone.errors) == outcome.errors.rfind(alone.errors));
}

} // namespace gradplan::testing
