#include "core/files.hpp"
#include "support/environment.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"

#include <gradplan/summary.hpp>

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <iostream>

namespace gradplan::testing {
namespace {

/// Has decimals that round, a denormal, and plans that turn NaN, which brings a warning.
constexpr const char* kDomain = R"(
  pvariables {
    GAIN : { non-fluent, real, default = 0.1 };
    x : { state-fluent, real, default = 0.3 };
    dust : { state-fluent, real, default = 1e-310 };
    u : { action-fluent, real, default = 0 };
  };
  cpfs { x' = GAIN * x + sqrt[u + 1] + Normal(0, 0.01); dust' = dust / 3; };
  reward = x' - u;
  action-preconditions { abs[u] <= 2; };)";

/// Goes through the API, failures included, and returns the numbers that it got. `between` follows each use.
template <class Between> std::vector<double> use_the_library(const Between& between) {
  std::vector<double> results;
  const auto keep = [&](std::span<const double> values) {
    between();
    results.insert(results.end(), values.begin(), values.end());
  };
  const Model model = model_of(kDomain, "horizon = 3;");
  keep(model.initial_state());

  PlanOptions options = cpu_options(Mode::Offline, 40);
  options.execution.threads = 2;
  Planner planner(model, options);
  keep(std::array{planner.improve(options.budget).best_return});
  planner.update(model.with_non_fluent("GAIN", 0.7));
  keep(planner.act(0, model.initial_state()));
  keep(planner.evaluate({.episodes = 3}).trajectories[0].final_state);

  const ScratchFolder folder;
  planner.policy().save(folder.path() / "plan");
  Policy policy = Policy::load(model.with_non_fluent("GAIN", 0.7), folder.path() / "plan");
  keep(policy.act(1, model.initial_state()));
  keep(policy.evaluate(0, {.episodes = 3}).trajectories[0].final_state);

  Simulator simulator(model, {.device = DeviceKind::Reference, .on_warning = {}});
  const TransitionSample sample = simulator.step(model.initial_state(), model.default_action(), 5);
  keep(std::array{sample.next[0].mean, sample.next[0].sd, sample.next[1].mean});
  keep(std::array{summarize(model).bounds[0].upper});

  results.push_back(error_from([] { return model_from("domain {"); }).starts_with("test.rddl") ? 1 : 0);
  results.push_back(error_from([&] { planner.act(9, {}); }, Error::Kind::Usage).starts_with('(') ? 0 : 1);
  between();
  return results;
}

/// What arithmetic does in this thread: its rounding, its traps, and whether it keeps denormals.
std::array<unsigned, 3> float_mode() {
#if defined(__x86_64__)
  constexpr unsigned kFlags = 0x3F;
  const unsigned control = __builtin_ia32_stmxcsr() & ~kFlags;
#else
  const unsigned control = 0;
#endif
  return {static_cast<unsigned>(std::fegetround()), static_cast<unsigned>(fegetexcept()), control};
}

void flush_denormals() {
#if defined(__x86_64__)
  constexpr unsigned kFlushInputsAndResults = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushInputsAndResults);
#endif
}

/// Each signal's handler, and whether this thread blocks it.
std::vector<std::pair<sighandler_t, int>> signal_settings() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::vector<std::pair<sighandler_t, int>> settings;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    settings.emplace_back(action.sa_handler, sigismember(&blocked, number));
  }
  return settings;
}

/// The bytes that `work`, or a process that it starts, writes to the standard output and error.
template <class Work> std::uintmax_t bytes_printed_by(const Work& work) {
  const ScratchFolder folder;
  const std::filesystem::path log = folder.path() / "log";
  const Descriptor file(open(log.c_str(), O_WRONLY | O_CREAT, 0600));
  const Descriptor output(dup(STDOUT_FILENO));
  const Descriptor errors(dup(STDERR_FILENO));
  const auto print_to = [](const Descriptor& out, const Descriptor& error) {
    std::cout.flush();
    std::fflush(nullptr);
    dup2(out.number(), STDOUT_FILENO);
    dup2(error.number(), STDERR_FILENO);
  };
  print_to(file, file);
  const std::string failure = error_from(work);
  print_to(output, errors);
  CHECK(failure == "(no error)");
  return std::filesystem::file_size(log);
}

} // namespace

TEST_CASE("The caller's floating-point mode is left alone, and changes no result", "[embedding]") {
  const std::vector<double> usual = use_the_library([] {});
  REQUIRE(usual[1] == 1e-310);
  using Change = void (*)();
  const std::array<Change, 4> changes{flush_denormals, [] { std::fesetround(FE_UPWARD); },
                                      [] { std::fesetround(FE_TOWARDZERO); },
                                      [] { feenableexcept(FE_ALL_EXCEPT & ~FE_INEXACT); }};
  const int change = GENERATE(0, 1, 2, 3);
  CAPTURE(change);

  std::feclearexcept(FE_ALL_EXCEPT);
  changes[change]();
  const auto mode = float_mode();
  bool is_kept = true;
  const std::vector<double> results = use_the_library([&] { is_kept = is_kept && float_mode() == mode; });
  std::fesetenv(FE_DFL_ENV);
  CHECK(is_kept);
  CHECK(results == usual);
}

TEST_CASE("The library prints nothing and leaves signals alone, even while it compiles", "[embedding]") {
  const ScratchFolder cache;
  const ScopedVariable cold("GRADPLAN_CACHE_DIR", cache.path().string());
  // The compiler has much to say, and says it quickly.
  const ScopedVariable flags("GRADPLAN_CXXFLAGS", "-O0 -v");
  REQUIRE(bytes_printed_by([] { std::cout << "seen"; }) == 4);
  const auto settings = signal_settings();
  bool are_kept = true;
  CHECK(bytes_printed_by(
            [&] { use_the_library([&] { are_kept = are_kept && signal_settings() == settings; }); }) == 0);
  CHECK(are_kept);
}

} // namespace gradplan::testing
