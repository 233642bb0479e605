#include "cli/program.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {
namespace {

using Catch::Contains;

Outcome profile(const std::string& file, const Words& options) {
  Words words{"profile", file, "--device", "cpu", "--sample-time", "0.001"};
  words.insert(words.end(), options.begin(), options.end());
  return run(words);
}

} // namespace

TEST_CASE("profile reports an epoch, its kernels and a sweep as JSON", "[cli][profile]") {
  const nlohmann::json result = profile(example("lqr"), {"-b", "48", "-hr", "10", "--json"}).document();
  const nlohmann::json& cpu = result["devices"]["cpu"];
  const double median = cpu["epoch_seconds"]["median"];
  CHECK(result["devices"].at("gpu").is_null());
  CHECK(result["plans"] == 48);
  CHECK(cpu["epoch_seconds"]["p10"] <= median);
  CHECK(cpu["epoch_seconds"]["p90"] >= median);
  CHECK(cpu["rollout_steps_per_second"] == Approx(48 * 10 / median));
  CHECK(cpu["setup_seconds"] >= cpu["compile_seconds"]);
  CHECK(result["kernels"][0]["name"] == "forward");
  CHECK(result["kernels"][0]["placed"] == "cpu");
  CHECK(result["kernels"][0].at("gpu_seconds").is_null());
  CHECK(result["sweep"][0]["batch"] == 1);
  CHECK(cpu["plans"] == 48);
  const nlohmann::json& round = cpu["round"];
  CHECK(round["training_seconds"] < round["seconds"]);
  CHECK(round["device_share"] == Approx(round["rollout_steps_per_second"].get<double>() /
                                        round["filling_steps_per_second"].get<double>()));
}

TEST_CASE("profile prints tables and listings, and writes a trace", "[cli][profile]") {
  const ScratchFolder folder;
  const std::string trace = folder.path() / "a \"trace\".json";
  const ProblemFile file(replaced(vending_machine, "pour + press", "sin[pour] + press"));
  const Outcome outcome = profile(file.path(), {"--no-sweep", "--emit", "--trace", trace});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("rollout-steps/s") && Contains("it's a $problem.rddl:") &&
                                 Contains("share of the device") && Contains("backward step") &&
                                 Contains("gradplan_kernel"));
  CHECK_THAT(outcome.output, !Contains("cpu epoch"));
  const nlohmann::json events = nlohmann::json::parse(read_bytes(trace).value())["traceEvents"];
  const auto named = [&](const char* name) {
    return std::ranges::count_if(events, [&](const nlohmann::json& event) { return event["name"] == name; });
  };
  CHECK(named("compile") == 2); // The job, and the batch that fills the device.
  CHECK(named("rounds") == 1);
  CHECK(named("epochs") >= 5);
}

TEST_CASE("profile times a network's weight gradient, and takes the kind of a saved one", "[cli][profile]") {
  const ScratchFolder folder;
  const std::string saved = folder.path() / "saved.policy";
  const std::string lqr = example("lqr");
  REQUIRE(run({"plan", lqr, "--policy", "network", "--hidden", "4", "-e", "1", "--save", saved}).status == 0);
  CHECK_THAT(profile(lqr, {"--from", saved, "--no-sweep"}).output,
             Contains("8 networks x 1 sample") && Contains("weight gradient"));
  CHECK(profile(lqr, {"--from", saved, "--quick", "--json"}).document()["policy"] == "network");
}

TEST_CASE("profile refuses what it cannot do", "[cli][profile]") {
  const std::string lqr = example("lqr");
  CHECK(profile(lqr, {"--device", "reference"}).status == 2);
  CHECK(profile(lqr, {"--sample-time", "0"}).status == 2);
  const Outcome unwritable = profile(lqr, {"--trace", lqr + "/trace.json"});
  CHECK(unwritable.status == 5);
  CHECK_THAT(unwritable.errors, Contains("cannot write"));
}

} // namespace gradplan::testing
