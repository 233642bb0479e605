#include "support/family.hpp"
#include "support/gpu.hpp"
#include "support/planning.hpp"

#include <gradplan/many.hpp>

#include <catch2/catch.hpp>

#include <atomic>
#include <map>

namespace gradplan::testing {
namespace {

using Results = std::map<std::size_t, InstanceResult>;

ManyOptions fixed_epochs(Mode mode = Mode::Offline) {
  ManyOptions options{cpu_options(mode, 60), {}};
  options.plan.batch = 16;
  return options;
}

Results solve(const ManyOptions& options, std::size_t count,
              const std::function<Instance(std::size_t)>& load) {
  Results results;
  ManyPlanner(options).solve(count, load,
                             [&](InstanceResult result) { results[result.index] = std::move(result); });
  return results;
}

/// Every third cart is noisy, which is another shape.
void check_against_single_runs(const ManyOptions& options, std::size_t count, std::size_t stride = 1) {
  const auto load = [](std::size_t index) { return cart(index, index % 3 == 2); };
  const Results results = solve(options, count, load);
  REQUIRE(results.size() == count);
  PlanOptions alone = options.plan;
  alone.execution.gpus.clear();
  for (std::size_t index = 0; index < count; index += stride) {
    const InstanceResult& result = results.at(index);
    CAPTURE(index, result.error ? result.error->what() : "");
    Planner planner(load(index), alone);
    const Evaluation expected = planner.evaluate(options.evaluation);
    CHECK(result.evaluation.mean == expected.mean);
    CHECK(result.evaluation.episodes == expected.episodes);
    CHECK(result.statistics.epochs == planner.statistics().epochs);
    CHECK(result.statistics.device == alone.execution.device);
  }
}

std::vector<double> episode_returns(const PlanOptions& options, int episodes) {
  std::vector<double> returns;
  Planner planner(cart(1, true), options);
  for (const Trajectory& episode :
       planner.evaluate({.episodes = episodes, .trajectories = episodes}).trajectories) {
    returns.push_back(episode.discounted_return);
  }
  CHECK(planner.statistics().epochs == 7 * 60);
  return returns;
}

} // namespace

TEST_CASE("Instances planned together have the results of single runs", "[many]") {
  ManyOptions options = fixed_epochs(GENERATE(Mode::Offline, Mode::Online));
  options.plan.execution.threads = GENERATE(1, 3, 16);
  options.evaluation.episodes = GENERATE(2, 9);
  check_against_single_runs(options, 7);
}

TEST_CASE("An instance that cannot be loaded or planned fails alone", "[many]") {
  ManyOptions options = fixed_epochs();
  options.plan.execution.device = GENERATE(DeviceKind::Cpu, DeviceKind::Auto);
  std::atomic<int> loads = 0;
  const Results results = solve(options, 5, [&](std::size_t index) {
    ++loads;
    std::string text = index == 0 ? "domain" : cart_text(index);
    if (index == 3) {
      text.replace(text.find("horizon = 9"), 11, "horizon = pos-inf");
    }
    return model_from(text);
  });
  std::vector<std::optional<Error::Kind>> kinds;
  for (const auto& [index, result] : results) {
    kinds.push_back(result.error ? std::optional(result.error->kind()) : std::nullopt);
  }
  CHECK(kinds == decltype(kinds){Error::Kind::Input, {}, {}, Error::Kind::Usage, {}});
  CHECK(results.at(4).evaluation.mean == Planner(cart(4), options.plan).evaluate().mean);
  CHECK(loads == 5);
}

TEST_CASE("An instance can have its own seed and callbacks", "[many]") {
  ManyOptions options = fixed_epochs();
  std::vector<std::int64_t> epochs(3);
  options.plan.on_progress = [&](const Progress& progress) { epochs[0] = progress.epochs; };
  const Results results = solve(options, 3, [&](std::size_t index) {
    Instance instance = cart(0, true);
    if (index > 0) {
      instance.seed = index;
      instance.on_progress = [&, index](const Progress& progress) { epochs[index] = progress.epochs; };
    }
    return instance;
  });
  CHECK(epochs == std::vector<std::int64_t>(3, 60));
  options.plan.execution.seed = 2;
  CHECK(results.at(2).evaluation.mean == Planner(cart(0, true), options.plan).evaluate().mean);
  CHECK(results.at(2).evaluation.mean != results.at(0).evaluation.mean);
}

TEST_CASE("A result can hold its policy", "[many]") {
  ManyOptions options = fixed_epochs();
  options.keep_policies = true;
  for (auto& [index, result] : solve(options, 3, [](std::size_t number) { return cart(number); })) {
    CHECK((result.policy ? result.policy->evaluate().mean : 0) == Approx(result.evaluation.mean));
  }
  options.plan.mode = Mode::Online;
  CHECK_THAT(error_from([&] { ManyPlanner{options}; }, Error::Kind::Usage),
             Catch::Contains("no plan to keep"));
}

TEST_CASE("A cancel, or a result that is refused, ends the run", "[many]") {
  ManyOptions options = fixed_epochs();
  options.plan.execution.threads = 2;
  ManyPlanner planner(options);
  const auto load = [](std::size_t index) { return cart(index); };
  int results = 0;
  SECTION("a cancel") {
    planner.solve(1000, load, [&](const InstanceResult& /*result*/) {
      ++results;
      planner.cancel();
    });
    CHECK((results == 1 || results == 2));
  }
  SECTION("an exception") {
    const auto refuse = [&](const InstanceResult& /*result*/) {
      ++results;
      throw std::runtime_error("the disk is full");
    };
    CHECK_THROWS_WITH(planner.solve(1000, load, refuse), "the disk is full");
    CHECK(results == 1);
  }
}

TEST_CASE("Online episodes do not depend on how they are shared out", "[many]") {
  PlanOptions options = fixed_epochs(Mode::Online).plan;
  options.execution.threads = 1;
  const std::vector<double> in_turn = episode_returns(options, 5);
  REQUIRE(in_turn.size() == 5);
  CHECK(in_turn[0] != in_turn[1]);
  CHECK(episode_returns(options, 1).front() == in_turn.front());

  options.execution.threads = 4;
  std::atomic<int> inside = 0;
  std::atomic<int> most_inside = 0;
  std::map<int, int> last_steps;
  options.on_progress = [&](const Progress& progress) {
    last_steps[progress.episode] = progress.step;
    most_inside = std::max<int>(most_inside, ++inside);
    sched_yield();
    --inside;
  };
  CHECK(episode_returns(options, 5) == in_turn);
  CHECK(most_inside == 1);
  CHECK(last_steps == std::map<int, int>{{0, 6}, {1, 6}, {2, 6}, {3, 6}, {4, 6}});
}

TEST_CASE("Instances and episodes packed on a GPU have the results of single runs", "[many][gpu]") {
  SKIP_WITHOUT_GPU();
  ManyOptions options = fixed_epochs();
  options.plan.execution.device = DeviceKind::Gpu;
  check_against_single_runs(options, 3000, 101);
  options.plan.execution.gpus = {0, 0};
  options.plan.batch = 512;
  check_against_single_runs(options, 60, 7);

  options.plan.mode = Mode::Online;
  options.plan.batch = 16;
  options.evaluation.episodes = 3;
  const std::vector<double> on_two = episode_returns(options.plan, 40);
  options.plan.execution.gpus.clear();
  CHECK(episode_returns(options.plan, 40) == on_two);
  CHECK(episode_returns(options.plan, 1).front() == on_two.front());
  check_against_single_runs(options, 9);
}

} // namespace gradplan::testing
