#include "planner/population/network_population.hpp"
#include "planner/population/search_spaces.hpp"
#include "planner/search/widening.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

#include <ranges>
#include <set>

namespace gradplan::testing {
namespace {

constexpr int kMembers = 8;

/// Member 0 is the best and the last the worst, unless they all tie.
std::vector<Score> falling_scores(bool tied = false) {
  std::vector<Score> scores(kMembers);
  for (int member = 0; member < kMembers; ++member) {
    scores[member] = {0, 0, tied ? -1.0 : -1.0 - member};
  }
  return scores;
}

struct EightPlans : TestSearch {
  EightPlans() : TestSearch(bowl(), {.plans = kMembers}) {
    for (int member = 0; member < kMembers; ++member) {
      before.push_back(plan(member));
    }
  }

  void select(const std::vector<Score>& scores, int rounds, const Budget& budget = {}) {
    Pacer pacer(setup, context, budget, search.state.costs, search.start.horizon, false);
    for (int round = 0; round < rounds; ++round) {
      population->rank(scores);
      population->select({}, pacer);
    }
  }

  /// For each member, whose first plan it has, or -1 for a new one.
  std::vector<int> origins() {
    std::vector<int> result;
    for (int member = 0; member < kMembers; ++member) {
      const auto found = std::ranges::find(before, plan(member));
      result.push_back(found == before.end() ? -1 : static_cast<int>(found - before.begin()));
    }
    return result;
  }

  const std::vector<int> unchanged{0, 1, 2, 3, 4, 5, 6, 7};
  std::vector<std::vector<double>> before;
};

/// Under a limit of 10 s, and unless told otherwise on one core.
struct EightNetworks {
  explicit EightNetworks(const Model& model = bowl(), PlanOptions options = {})
      : task(checked_model(model), true, true), setup(task, with_small_networks(std::move(options))) {}

  static PlanOptions with_small_networks(PlanOptions options) {
    options.policy = PolicyKind::Network;
    options.network.hidden = {4};
    return options;
  }

  void select(bool tied, int promoted = -1) {
    population.evaluate(1);
    const std::vector<Score> scores = falling_scores(tied);
    population.rank(std::span(scores).first(population.size()));
    population.select({{}, promoted}, pacer);
  }

  static Kernels loaded(const TrainingJob& job, const Execution& execution) {
    const DeviceKind kind = execution.threads > 0 ? DeviceKind::Cpu : DeviceKind::Reference;
    Kernels kernels = Kernels::make({Backend::open(kind, execution)}, job);
    kernels.load();
    return kernels;
  }

  std::atomic<bool> cancelled = false;
  FakeClock clock;
  PlannerContext context{cancelled, open_backend, clock};
  Task task;
  Setup setup;
  NetworkDesign design{task, setup};
  Kernels kernels = loaded(design.job(), setup.options.execution);
  Search search{task, setup, context, *kernels.evaluator};
  NetworkPopulation population{search, design, std::move(kernels.trainer)};
  Pacer pacer{setup, context, {.seconds = 10}, search.state.costs, setup.horizon, false};
};

} // namespace

TEST_CASE_METHOD(EightPlans, "After a grace period, losers become mutated copies of winners", "[selection]") {
  select(falling_scores(), 1);
  CHECK(origins() == unchanged);
  select(falling_scores(), 1);
  const std::vector<int> now = origins();
  CHECK(std::vector{now[0], now[1], now[2], now[3], now[7]} ==
        std::vector{0, 1, 2, 3, 7}); // 3 and 7 explore.
  for (const int loser : {4, 5, 6}) {
    REQUIRE((now[loser] == 0 || now[loser] == 1));
    CHECK(population->member(loser).values[kernel::Rate] !=
          population->member(now[loser]).values[kernel::Rate]);
  }
}

TEST_CASE_METHOD(EightPlans, "Explorers restart when their lifetime is over, unless they lead",
                 "[selection]") {
  std::vector<Score> scores = falling_scores();
  scores[3].value = 0;
  select(scores, static_cast<int>(kPlanSelection.most_lifetime));
  CHECK(origins()[3] == 3);
  CHECK(origins()[7] == -1);
}

TEST_CASE_METHOD(EightPlans, "Where plans tie, losers restart instead of becoming copies", "[selection]") {
  select(falling_scores(true), 2);
  CHECK(origins() == std::vector{0, 1, 2, 3, -1, -1, -1, 7});
}

TEST_CASE_METHOD(EightPlans, "A feasible plan outranks one with a higher return", "[selection]") {
  std::vector<Score> scores = falling_scores();
  scores[0].broken = 0.1;
  select(scores, 2);
  CHECK((origins()[0] == 1 || origins()[0] == 2));
}

TEST_CASE_METHOD(EightPlans, "Fixed epochs replace only a plan that is not a number", "[selection]") {
  std::vector<Score> scores = falling_scores();
  scores[2] = {};
  select(scores, 5, {.epochs = 100});
  CHECK(origins() == std::vector{0, 1, -1, 3, 4, 5, 6, 7});
}

TEST_CASE_METHOD(EightPlans, "A plan from elsewhere replaces the last that is no explorer", "[selection]") {
  select(falling_scores(), 1);
  population->adopt(before[2]);
  CHECK(origins() == std::vector{0, 1, 2, 3, 4, 5, 2, 7});
}

TEST_CASE_METHOD(EightPlans, "A wider population takes in all the plans of another", "[selection]") {
  TestSearch wide(bowl(), {.execution = {.seed = 5}, .plans = 4 * kMembers});
  const std::vector<double> own = wide.plan(kMembers);
  REQUIRE(wide.plan(1) != before[1]);
  wide.population->take_in(*population);
  for (int member = 0; member < kMembers; ++member) {
    CHECK(wide.plan(member) == before[member]);
    CHECK(std::ranges::equal(wide.population->member(member).values, population->member(member).values));
  }
  CHECK(wide.plan(kMembers) == own);
}

TEST_CASE_METHOD(EightPlans, "A narrower population takes in the best plans of another", "[selection]") {
  std::vector<Score> scores = falling_scores();
  std::ranges::reverse(scores);
  population->rank(scores);
  TestSearch narrow(bowl(), {.plans = 2});
  narrow.population->take_in(*population);
  CHECK(std::vector{narrow.plan(0), narrow.plan(1)} == std::vector{before[7], before[6]});
}

TEST_CASE("Plans train on a GPU while the CPU scores them", "[gpu][selection]") {
  SKIP_WITHOUT_GPU();
  const std::atomic<bool> cancelled = false;
  const PlannerContext context{cancelled};
  const Task task(checked_model(bowl()), true);
  const Setup setup(task, {.plans = kMembers});
  const TrainingJob job = plan_job(task, setup);
  Kernels kernels{Trainer::make({Backend::open(DeviceKind::Gpu, {})}, job),
                  Evaluator::make(Backend::open(DeviceKind::Cpu, {}), job)};
  kernels.load();
  Search search(task, setup, context, *kernels.evaluator);
  PlanPopulation population(search, std::move(kernels.trainer));
  population.reset();
  search.add<PopulationSearch>(population);
  CHECK(search.improve({}).best_return > -1e-3);
}

TEST_CASE_METHOD(EightNetworks, "A budget's last round drops no network", "[selection]") {
  population.begin(pacer);
  clock.advance(20);
  select(false);
  CHECK(population.size() == kMembers);
}

TEST_CASE_METHOD(EightNetworks, "A population of networks shrinks as the time is spent", "[selection]") {
  population.begin(pacer);
  const HyperParameters best = population.hyper_parameters(0);
  std::vector<int> sizes;
  for (int round = 0; round < 4; ++round, clock.advance(2)) {
    select(false);
    sizes.push_back(population.size());
  }
  CHECK(sizes == std::vector{8, 4, 2, 2});
  CHECK(population.hyper_parameters(0) == best);
  CHECK(population.hyper_parameters(1) != best);
}

TEST_CASE_METHOD(EightNetworks, "Networks that tie for some rounds all restart, if there is time",
                 "[selection]") {
  population.begin(pacer);
  const auto [seconds, size] = GENERATE(std::pair{5, kMembers}, std::pair{9, 2});
  clock.advance(seconds);
  select(true);
  select(true);
  CHECK(population.size() == 2);
  select(true);
  CHECK(population.size() == size);
}

TEST_CASE("Networks restart further from the default action while they find nothing", "[selection]") {
  EightNetworks networks(model_of(R"(
    pvariables { x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0}; };
    cpfs { x' = u; };
    action-preconditions { u >= 0; u <= 2; };
    reward = x';)",
                                  "horizon = 3;"));
  NetworkPopulation& population = networks.population;
  const auto least_action = [&] {
    double least = 2;
    for (int member = 0; member < population.size(); ++member) {
      const double bias = population.network(population.policy(member)).layers.back().biases[0];
      least = std::min(least, 2 / (1 + std::exp(-bias)));
    }
    return least;
  };
  population.begin(networks.pacer);
  CHECK(least_action() < 0.3);
  for (int round = 0; round < 2 * kNetworkSelection.stalled_rounds; ++round) {
    networks.select(true);
  }
  CHECK(least_action() > 0.3);
  for (int round = 0; round < kNetworkSelection.stalled_rounds; ++round) {
    networks.select(true, 0);
  }
  CHECK(least_action() < 0.3);
}

TEST_CASE("With a core for each, the networks that remain have the samples of all", "[selection]") {
  // In f64, so that eight samples are whole tiles on every processor.
  const int threads = GENERATE(2, kMembers);
  EightNetworks networks(bowl("Normal(0, 0.01) * u"),
                         {.execution = {.precision = Precision::F64, .threads = threads}});
  NetworkPopulation& population = networks.population;
  population.begin(networks.pacer);
  networks.clock.advance(8);
  networks.select(false);
  CHECK(population.size() == (threads == kMembers ? 4 : 2));
  SearchState& state = networks.search.state;
  Pacer one_epoch(networks.setup, networks.context, {.epochs = 1}, state.costs, 3, false);
  one_epoch.begin_round();
  population.train(one_epoch);
  CHECK(state.rollout_steps == 3 * (threads == kMembers ? 64 : 16));
}

TEST_CASE("Hyper-parameters stay within their limits, and every one that is drawn also mutates",
          "[selection]") {
  const SearchSpace space = GENERATE(SearchSpace(spaces::kPlans), SearchSpace(spaces::kNetworks));
  Random random(1);
  for (const Dimension& dimension : space) {
    CAPTURE(dimension.setting);
    std::set<double> seen;
    double value = dimension.draw(random);
    for (int round = 0; round < 1000; ++round) {
      seen.insert(value = dimension.resample(dimension.perturb(value, random), random));
    }
    CHECK(*seen.begin() >= dimension.limits.low);
    CHECK(*seen.rbegin() <= dimension.limits.high);
    CHECK((seen.size() > 10) == (dimension.prior != Dimension::Prior::Standard));
  }
}

TEST_CASE("Saved hyper-parameters are read under their released keys", "[selection]") {
  const HyperParameters values =
      from_saved(spaces::kNetworks,
                 {{"doubt", 0.5}, {"curiosity", 7}, {"resolve", 0.25}, {"fade", 0.1}, {"unknown", 1}});
  CHECK(values[kernel::SaturationPenalty] == 0.5);
  CHECK(values[kernel::ProbabilityFloor] == 0.1);
  CHECK(values[kernel::SampledShare] == 0.25);
  CHECK(values[kernel::Rate] == 0.008);
  CHECK(from_saved(spaces::kNetworks, to_saved(spaces::kNetworks, values)) == values);

  TiledArray settings(Backend::open(DeviceKind::Reference, {}), 1, kernel::kNetworkSettingCount);
  write_settings(spaces::kNetworks, values, settings, 0, 8, 0.5);
  CHECK(settings.get(0, kernel::SaturationPenalty) == 1);
  CHECK(settings.get(0, kernel::Penalty) == 80);
  CHECK(settings.get(0, kernel::GradientDiscount) == 0.9);
}

TEST_CASE_METHOD(EightNetworks, "Networks go on in another population, with their optimizers",
                 "[selection]") {
  population.begin(pacer);
  population.trainer().train({search.start, kMembers, 0, 3});
  EightNetworks other;
  other.population.take_in(population);
  other.population.begin(other.pacer);
  REQUIRE(other.population.size() == kMembers);
  for (int member = 0; member < kMembers; ++member) {
    CHECK(other.population.network(other.population.policy(member)).layers[0].weights ==
          population.network(population.policy(member)).layers[0].weights);
    CHECK(other.population.hyper_parameters(member) == population.hyper_parameters(member));
    CHECK(other.population.optimizer_state(member).epochs == 3);
    CHECK(other.population.optimizer_state(member).second_moments ==
          population.optimizer_state(member).second_moments);
  }
}

TEST_CASE_METHOD(EightNetworks, "The best networks are the first to go on elsewhere", "[selection]") {
  population.begin(pacer);
  population.trainer().train({search.start, kMembers, 0, 3});
  std::vector<Score> scores = falling_scores();
  scores[5].value = 0;
  population.rank(scores);
  EightNetworks other(bowl(), {.plans = 2});
  other.population.take_in(population);
  REQUIRE(other.population.size() == 2);
  for (const auto& [to, from] : {std::pair(0, 5), std::pair(1, 0)}) {
    CHECK(other.population.hyper_parameters(to) == population.hyper_parameters(from));
    CHECK(other.population.network(other.population.policy(to)).layers[0].weights ==
          population.network(population.policy(from)).layers[0].weights);
    CHECK(other.population.optimizer_state(to).second_moments ==
          population.optimizer_state(from).second_moments);
  }
  CHECK(population.optimizer_state(5).second_moments != population.optimizer_state(0).second_moments);
}

TEST_CASE("Networks that go on in another population have their risk levels", "[selection]") {
  const Objective tail{Objective::Kind::Cvar, 0.2};
  EightNetworks first(bowl("Normal(1000, 1)"), {.objective = tail});
  first.population.begin(first.pacer);
  EightNetworks second(bowl("Normal(1000, 1)"), {.objective = tail});
  second.population.take_in(first.population);
  second.population.begin(second.pacer);
  CHECK(second.population.trainer().settings().get(kMembers - 1, kernel::Level) > 900);
}

TEST_CASE("A CPU with many cores has a network on each, and whole tiles if the time allows", "[planner]") {
  const Task task(checked_model(bowl("Normal(0, 0.1) * u")), true, true);
  const auto batch = [&](int cores, double seconds) {
    Setup setup(task, {.policy = PolicyKind::Network, .budget = {.seconds = seconds}});
    widen_networks_for_cpu(setup, 1e4, 16, cores);
    return std::pair(setup.members, setup.samples);
  };
  CHECK(batch(2, 100) == std::pair(8, 8));
  CHECK(batch(24, 0.01) == std::pair(16, 8));
  CHECK(batch(24, 100) == std::pair(16, 16));
  CHECK(batch(256, 100) == std::pair(64, 16));
}

TEST_CASE("A wide population gives its samples to the usual number of plans", "[planner]") {
  const std::atomic<bool> cancelled = false;
  FakeClock clock;
  const PlannerContext context{cancelled, open_backend, clock};
  const Task task(checked_model(bowl("Normal(0, 0.1) * u")), true);
  Setup setup(task, {.budget = {.seconds = 10}});
  setup.members = 128;
  setup.samples = 16;
  TrainingJob job = plan_job(task, setup);
  job.rounds_on_device = false; // The fake card's kernels do nothing.
  FakeGpu gpu;
  Kernels kernels = Kernels::make({gpu.opener()(DeviceKind::Gpu, {})}, job);
  kernels.load();
  Search search(task, setup, context, *kernels.evaluator);
  PlanPopulation population(search, std::move(kernels.trainer));
  population.reset();
  Pacer pacer(setup, context, setup.options.budget, search.state.costs, search.start.horizon, false);
  std::vector<int> sizes;
  for (int round = 0; round < 4; ++round) {
    std::vector<Score> scores(population.size());
    for (int plan = 0; plan < population.size(); ++plan) {
      scores[plan] = {0, 0, 1.0 * plan};
    }
    const std::span<const double> steps = population.policy(population.size() - 1);
    const std::vector<double> leader(steps.begin(), steps.end());
    population.rank(scores);
    population.select({}, pacer);
    sizes.push_back(population.size());
    CHECK(std::ranges::any_of(std::views::iota(0, population.size()),
                              [&](int plan) { return std::ranges::equal(population.policy(plan), leader); }));
    clock.advance(3);
  }
  CHECK(sizes == std::vector{128, 64, 32, 32});
  population.finish();
  CHECK(population.size() == 128);
}

} // namespace gradplan::testing
