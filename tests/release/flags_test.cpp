// The commands, flags and exit statuses of release 0.1.0. Never change or remove one here.

#include "release/commands.hpp"
#include "support/environment.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing::released_flags {
namespace {

// Each use of a flag ends with a semicolon.
const std::string common = "--instance morning; -v; --verbose; --json;";
const std::string execution =
    "--device auto; --device cpu; --device reference; --device=CPU; --num-gpus 0; --num-gpu 0;"
    "--precision f32; --precision f64; --threads 1; --threads 1024; --seed 0; --seed 18446744073709551615;";
const std::string gpus = "--device gpu; --gpus 0; --gpus 0,1; --num-gpus 2; --num-gpu 1;";
const std::string mode = "-m offline; -m online; -m hindsight; --mode Online;";
const std::string search =
    "-phr 2; -phr2; --planning-horizon 2; -e 0; -e3; --epochs 3; --time 0.001; --plans 2; --samples 2; -b 4;"
    "--batch-size 4; -lr 0.1; -lr=1e-2; --learning-rate 0.1; --optimizer RMSProp; --optimizer Adam;"
    "--optimizer GradientDescent; --optimizer Adagrad; --optimizer Adadelta; --opt ProximalGradientDescent;"
    "--opt ProximalAdagrad; --opt adam; --objective mean; --objective cvar:1; --objective mean-variance:0;"
    "--objective Entropic:0.5; --relax auto; --relax none; --ignore-invariants; --policy plan;"
    "--policy network --hidden 4; --hidden 4,4; --activation tanh; --activation relu; --activation elu;"
    "--window 2; --tf32; --from OUT/saved; -e 1 -e 2;";
const std::string horizon = "-hr 2; -hr=2; --horizon 2;";
const std::string episodes = horizon + "--episodes 2; --trajectory;";
const std::string results = "--viz generic; --viz=navigation; --logdir OUT/logs; --report OUT/page.html;";
const std::string planning = common + execution + search + episodes + results +
                             "-sch 3 1 -1; --epoch-scheduler 1 3 1; -ns 2; --num-samples 2; -nw 1;"
                             "--num-workers 1; -c HERE/config.json; --config HERE/config.json;";
const std::string save = "--save OUT/saved;";

Words uses_in(const std::string& flags) {
  Words uses;
  std::istringstream stream(flags);
  for (std::string use; std::getline(stream, use, ';');) {
    uses.push_back(use);
  }
  return uses;
}

} // namespace

TEST_CASE("plan runs with each released flag and value", "[release]") {
  const ScratchFolder out;
  for (const std::string& use : uses_in(save + mode + planning)) {
    if (use.find("--device") == std::string::npos) {
      const Outcome outcome = run(release_words("plan HERE/tank.rddl --device reference -e 2 " + use, out));
      CAPTURE(use, outcome.errors);
      CHECK(outcome.status == 0);
    }
  }
}

TEST_CASE("each released command accepts each of its released flags and values", "[release]") {
  const auto [command, flags] = GENERATE(table<std::string, std::string>({
      {"plan", mode + planning + save + gpus},
      {"", mode + planning + save + gpus},
      {"act", mode + planning + save + gpus},
      {"tensorplan", planning + save + gpus + "--warm-start;"},
      {"straightline", planning + gpus + "--warm-start;"},
      {"hindsight", planning + gpus + "--warm-start;"},
      {"simulate", common + execution + gpus + episodes + results +
                       "--policy noop; --policy random; --policy Random; --policy OUT/saved;"},
      {"profile",
       common + execution + gpus + mode + search + horizon +
           "--quick; --no-sweep; --sample-time 0.1; --trace OUT/trace; --emit; --report OUT/page;"},
      {"many", common + execution + gpus + mode + search + episodes +
                   "--domain HERE/tank.rddl; --results OUT/results; --save OUT/kept; --logdir OUT/logs;"},
      {"check", common},
      {"step", common + execution + gpus + "--samples 2;"},
  }));
  // The problem is read after the command line, so status 3 rather than 2 shows that the flag was accepted. A
  // missing GPU may be noticed first.
  const ScratchFolder out;
  write_bytes(out.path() / "wrong.rddl", "wrong");
  const auto status = [&, start = command + " OUT/wrong.rddl "](const std::string& use) {
    return run(release_words(start + use, out)).status;
  };
  CAPTURE(command);
  CHECK(status("--no-such-flag") == 2);
  for (const std::string& use : uses_in(flags)) {
    CAPTURE(use);
    const int found = status(use);
    CHECK((found == 3 || (found == 5 && use.find("gpu") != std::string::npos)));
  }
  for (const char* use : {"-h", "--help", "--version"}) {
    CHECK(status(use) == 0);
  }
}

TEST_CASE("the released exit statuses keep their meanings", "[release]") {
  const ScratchFolder out;
  const std::string tank = read_bytes(source_file("tests/release/tank.rddl")).value();
  write_bytes(out.path() / "wrong.rddl", "domain {");
  write_bytes(out.path() / "illegal.rddl", replaced(tank, "MOST = 2.0", "MOST = -1.0"));
  const auto [line, status, message] = GENERATE(table<std::string, int, std::string>({
      {"--help", 0, ""},
      {"-h", 0, ""},
      {"", 2, ""},
      {"plan", 2, ""},
      {"plan HERE/tank.rddl --opt nothing", 2, "--optimizer"},
      {"plan HERE/tank.rddl -m online --save OUT/saved", 2, "--save"},
      {"check OUT/wrong.rddl", 3, "wrong.rddl:1:8: "},
      {"simulate HERE/tank.rddl --policy OUT/wrong.rddl", 3, "wrong.rddl"},
      {"step HERE/tank.rddl --device reference", 3, "<stdin>:1:1: error: "},
      {"plan OUT/illegal.rddl --device reference -e 1", 4, "illegal.rddl:22:"},
      {"plan HERE/tank.rddl --gpus 999", 5, ""},
      {"plan HERE/tank.rddl --save HERE/tank.rddl/saved", 5, "saved"},
  }));
  CAPTURE(line);
  const Outcome outcome = run(release_words(line, out), "?\n");
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.errors, Catch::Contains(message));
}

TEST_CASE("Ctrl-C and a closed pipe keep their released exit statuses", "[release]") {
  const ScratchFolder out;
  // many reports the first file while it plans the second.
  write_bytes(out.path() / "wrong.rddl", "wrong");
  Program program(release_words(
      "many OUT/wrong.rddl HERE/tank.rddl --device reference --threads 1 --time 500 --json", out));
  program.interrupt_after("wrong.rddl");
  CHECK(program.finish().status == 130);

  // The output is more than a pipe holds.
  const Words piped = {"/bin/bash", "-c",
                       R"("$0" simulate lqr --device reference -hr 2000 --json | true; exit $PIPESTATUS)",
                       build_file("gradplan")};
  CHECK(Process(piped, {}).wait() == 141);
}

TEST_CASE("the released environment variables are read", "[release]") {
  const ScratchFolder out;
  const ScopedVariable path("GRADPLAN_PATH", source_file("tests/release"));
  CHECK(run({"check", "tank", "--json"}).document().at("instance") == "morning");

  const Words compiling = {"simulate", "tank", "--device", "cpu"};
  const ScopedVariable cache("GRADPLAN_CACHE_DIR", out.path() / "cache");
  for (const char* name : {"GRADPLAN_CXX", "GRADPLAN_CXXFLAGS"}) {
    const ScopedVariable wrong(name, "--no-such-thing");
    CHECK_THAT(run(compiling).errors, Catch::Contains("no-such-thing"));
  }
  CHECK(run(compiling).status == 0);
  CHECK_FALSE(std::filesystem::is_empty(out.path() / "cache"));
}

} // namespace gradplan::testing::released_flags
