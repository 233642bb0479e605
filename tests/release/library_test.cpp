// A program written against the headers of release 0.1.0. It must go on compiling and passing as it is.

#include "core/files.hpp"
#include "support/paths.hpp"

#include <gradplan/devices.hpp>
#include <gradplan/error.hpp>
#include <gradplan/execution.hpp>
#include <gradplan/many.hpp>
#include <gradplan/model.hpp>
#include <gradplan/planner.hpp>
#include <gradplan/policy.hpp>
#include <gradplan/profile.hpp>
#include <gradplan/simulator.hpp>
#include <gradplan/statistics.hpp>
#include <gradplan/summary.hpp>

#include <catch2/catch.hpp>

#include <algorithm>
#include <type_traits>

namespace gradplan::testing::released_library {
namespace {

using Values = std::vector<double>;

template <typename Class>
constexpr bool kMoves =
    std::is_nothrow_move_constructible_v<Class> && std::is_nothrow_move_assignable_v<Class>;

static_assert(kMoves<Planner> && kMoves<ManyPlanner> && kMoves<Simulator> && kMoves<Policy> && kMoves<Model>);
static_assert(std::copyable<Model> && std::copyable<Policy> && std::copyable<Error>);
static_assert(std::is_convertible_v<Error*, std::runtime_error*>);
static_assert(std::is_constructible_v<Planner, Model> && std::is_constructible_v<Simulator, Model> &&
              std::is_default_constructible_v<ManyPlanner>);
static_assert(noexcept(std::declval<Planner>().cancel()) && noexcept(std::declval<Planner>().resume()) &&
              noexcept(std::declval<ManyPlanner>().cancel()) && noexcept(std::declval<Error>().kind()));

constexpr double kBestReturn = 5.25;

Model tank() {
  return Model::load({source_file("tests/release/tank.rddl")});
}

Model drift() {
  return Model::load({source_file("tests/release/drift.rddl")}, {.instance = "fog"});
}

/// The reference device compiles nothing.
PlanOptions interpreted() {
  return {.execution = {.device = DeviceKind::Reference, .threads = 1, .seed = 1},
          .budget = {.epochs = 60},
          .plans = 4,
          .learning_rate = 0.1};
}

Values copied(std::span<const double> values) {
  return {values.begin(), values.end()};
}

std::optional<Error::Kind> kind_thrown(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

} // namespace

TEST_CASE("a released program reads a model", "[release]") {
  const Source source = Source::read(source_file("tests/release/tank.rddl"));
  CHECK(source.name.ends_with("tank.rddl"));
  const Model model = Model::parse({{"text", source.text}}, {"morning"});
  CHECK(model.domain_name() == "tank");
  CHECK(model.instance_name() == "morning");
  CHECK(model.horizon().value() == 3);
  CHECK(model.discount() == 0.5);
  CHECK(model.warnings().empty());
  CHECK(model.size(Vector::State) == 5);
  CHECK(model.size(Vector::Observation) == 0);
  CHECK(model.name(Vector::Intermediate, 0) == "gain");
  CHECK(model.index(Vector::State, "level(large)") == 1);
  CHECK(model.kind(Vector::State, 2) == ValueKind::Int);
  CHECK(model.kind(Vector::State, 4) == ValueKind::Object);
  CHECK(model.kind(Vector::Action, 0) == ValueKind::Real);
  CHECK(model.kind(Vector::Action, 1) == ValueKind::Bool);
  CHECK(model.value_names(Vector::State, 4)[1] == "@green");
  CHECK(copied(model.initial_state()) == Values{0, 1.5, 0, 0, 0});
  CHECK(copied(model.default_action()) == Values{0, 0});

  const auto [index, value] = model.non_fluents().at(0);
  CHECK(model.name(Vector::NonFluent, index) == "MOST");
  CHECK(value == 2);
  CHECK(model.with_non_fluent("MOST", 3).non_fluent(index) == 3);
  CHECK(model.with_non_fluents({{index, 4}, {.index = index, .value = 5}}).non_fluent(index) == 5);

  const Summary summary = summarize(model);
  CHECK_FALSE(summary.stochastic);
  CHECK(summary.bounds.at(0).fluent == "pour");
  CHECK(summary.bounds.at(0).lower == 0);
  CHECK(summary.bounds.at(0).upper == 2);
  CHECK(summarize(drift()).stochastic);
  CHECK_FALSE(summarize(drift()).approximations.empty());
}

TEST_CASE("a released program tells errors by their kind", "[release]") {
  const Error own(Error::Kind::Internal, "message");
  CHECK(own.kind() == Error::Kind::Internal);
  CHECK(own.what() == std::string("message"));
  CHECK_THROWS_WITH(Model::parse({{"text", "domain {"}}), Catch::StartsWith("text:1:8:"));
  CHECK(kind_thrown([] { Model::load({"no such file.rddl"}); }) == Error::Kind::Input);
  CHECK(kind_thrown([] { Planner(tank(), {.plans = -1}); }) == Error::Kind::Usage);
  CHECK(kind_thrown([] { Planner(tank(), {.execution = {.gpus = {999}}}); }) == Error::Kind::Resource);
  const Model impossible = tank().with_non_fluent("MOST", -1);
  CHECK(kind_thrown([&] { Planner(impossible, interpreted()).evaluate(); }) == Error::Kind::Infeasible);
}

TEST_CASE("a released program simulates", "[release]") {
  const Model model = tank();
  Simulator simulator(model, {DeviceKind::Reference, Precision::F64, 1, 7});
  const TransitionSample sample = simulator.step(model.initial_state(), Values{1, 1});
  CHECK(sample.next.at(1).mean == 2.5);
  CHECK(sample.reward.mean == 2);
  CHECK(sample.terminal == 0);
  CHECK(sample.legal);
  CHECK_FALSE(simulator.step(model.initial_state(), Values{3, 0}).legal);
  CHECK(simulator.device() == DeviceKind::Reference);
  CHECK(simulator.evaluate(Baseline::Noop).trajectories.at(0).steps.size() == 3);
  CHECK(simulator.evaluate(Baseline::Random, 2).trajectories.at(0).steps.size() == 2);
  CHECK(simulator.evaluate(Baseline::Random, 0, {.episodes = 20}).mean > 0);

  simulator = Simulator(drift(), {.device = DeviceKind::Reference});
  CHECK(simulator.step(Values{3, 0}, Values{0, 0}).next.at(0).sd == 0);
  CHECK(simulator.step(Values{3, 0}, Values{0, 0}, 2000).observation.at(0).sd == Approx(0.5).margin(0.05));
  const Evaluation noisy = simulator.evaluate(Baseline::Noop, 0, {10, 2, 1000, true});
  CHECK(noisy.episodes == 10);
  CHECK(noisy.standard_error > 0);
  CHECK(noisy.precondition_violations == 0);
  CHECK(noisy.invariant_violations == 20);
  CHECK_THAT(noisy.broken.at(0), Catch::Contains("drift.rddl:18:"));
  REQUIRE(noisy.trajectories.size() == 2);
  CHECK(noisy.trajectories[1].steps.at(0).observation.at(0) == noisy.trajectories[1].steps.at(1).state.at(0));
}

TEST_CASE("a released program plans, saves the plan and resumes from it", "[release]") {
  const Model model = tank();
  PlanOptions options = interpreted();
  std::int64_t reported = 0;
  options.on_progress = [&](const Progress& now) { reported = now.epochs; };
  Planner planner(model, options);
  const Progress progress = planner.improve({60});
  CHECK(progress.epochs == 60);
  CHECK(progress.best_return == Approx(kBestReturn));
  CHECK(reported == 60);
  CHECK(planner.input() == Vector::State);
  CHECK(copied(planner.act(0, model.initial_state())) == Values{2, 1});

  const Evaluation evaluation = planner.evaluate({.details = true});
  CHECK(evaluation.mean == kBestReturn);
  CHECK(evaluation.state_bounds.at(0).upper == 100);
  const Trajectory& episode = evaluation.trajectories.at(0);
  CHECK(episode.discounted_return == kBestReturn);
  CHECK(episode.final_state == Values{6, 7.5, 3, 1, 1});
  const Step& step = episode.steps.at(1);
  CHECK(step.state == Values{2, 3.5, 1, 1, 0});
  CHECK(step.action == Values{2, 1});
  CHECK(step.reward == 3);
  CHECK(step.intermediate == Values{3});
  CHECK(step.action_bounds.at(0).upper == 2);

  const PlanStatistics statistics = std::as_const(planner).statistics();
  CHECK(statistics.device == DeviceKind::Reference);
  CHECK(statistics.epochs == 60);
  CHECK(statistics.rollout_steps == 60 * 4 * 3);
  CHECK(statistics.shares.at(0).plans == 4);
  CHECK(statistics.shares.at(0).samples == 1);

  const ScratchFolder folder;
  std::as_const(planner).policy().save(folder.path() / "saved");
  Policy policy = Policy::load(model, folder.path() / "saved");
  CHECK(std::as_const(policy).kind() == PolicyKind::Plan);
  CHECK(std::as_const(policy).horizon() == 3);
  CHECK(std::as_const(policy).input() == Vector::State);
  CHECK(copied(policy.act(0, model.initial_state())) == Values{2, 1});
  CHECK(policy.evaluate().mean == kBestReturn);
  CHECK(policy.evaluate(2, {.episodes = 2}, 7).mean == 4.5);

  options.start = std::make_shared<Policy>(policy);
  options.budget = {.epochs = 0};
  planner = Planner(model, options);
  CHECK(planner.evaluate().mean == kBestReturn);
}

TEST_CASE("a released program runs a control loop", "[release]") {
  const Model model = tank();
  PlanOptions options = interpreted();
  options.mode = GENERATE(Mode::Online, Mode::Hindsight);
  options.warm_start = GENERATE(true, false);
  options.horizon = 2;
  options.look_ahead = 2;
  options.receding = true;
  options.plans = 0;
  options.batch = 4;
  options.step_budget = [](int step) { return Budget{60 + step, std::nullopt}; };
  Planner planner(model, options);
  CHECK(planner.evaluate().mean == 4.5);
  CHECK(planner.statistics().epochs == 60 + 61);

  const std::span<const double> state = model.initial_state();
  CHECK(copied(planner.act(0, state)) == Values{2, 1});
  CHECK(planner.improve(9, state, {.epochs = 60, .seconds = 600}).step == 9);
  CHECK(copied(planner.act(9, state, {.epochs = 0})) == Values{2, 1});
  planner.update(model.with_non_fluent("MOST", 1.5));
  CHECK(copied(planner.act(10, state)) == Values{1.5, 1});
  planner.cancel();
  CHECK(planner.improve({.epochs = 5}).epochs == 0);
  planner.resume();
  CHECK(planner.improve({.epochs = 5}).epochs == 5);
  CHECK(kind_thrown([&] { std::ignore = planner.policy(); }) == Error::Kind::Usage);
}

TEST_CASE("a released program chooses the optimizer and the objective", "[release]") {
  PlanOptions options = interpreted();
  options.optimizer =
      GENERATE(Optimizer::RmsProp, Optimizer::Adam, Optimizer::GradientDescent, Optimizer::Adagrad,
               Optimizer::Adadelta, Optimizer::ProximalGradientDescent, Optimizer::ProximalAdagrad);
  options.objective = GENERATE(Objective{}, Objective{Objective::Kind::Cvar, 0.5},
                               Objective{Objective::Kind::MeanVariance, 0.1},
                               Objective{.kind = Objective::Kind::Entropic, .parameter = 0.1});
  options.learning_rate = options.optimizer == Optimizer::Adadelta ? 100 : 1;
  options.ignore_invariants = true;
  CHECK(Planner(tank(), options).evaluate().mean == Approx(kBestReturn));
}

TEST_CASE("a released program trains a network on observations", "[release]") {
  const Model model = drift();
  PlanOptions options = interpreted();
  options.policy = PolicyKind::Network;
  options.network = {{4}, GENERATE(Activation::Tanh, Activation::Relu, Activation::Elu), 2, false};
  options.samples = 4;
  Planner planner(model, options);
  // The no-op earns about -9.
  CHECK(planner.evaluate().mean > -4);
  CHECK(planner.input() == Vector::Observation);
  CHECK(planner.statistics().samples == 4);
  Policy policy = planner.policy();
  CHECK(policy.kind() == PolicyKind::Network);
  CHECK(policy.act(0, {})[0] < 0);
  CHECK(policy.act(1, Values{2})[0] < 0);
}

TEST_CASE("a released program plans many instances", "[release]") {
  const Model model = tank();
  std::int64_t reported = 0;
  const auto load = [&](std::size_t index) -> Instance {
    if (index == 0) {
      return model;
    }
    Instance instance(Model::load({index == 1 ? source_file("tests/release/tank.rddl") : "no such file"}));
    instance.model = instance.model.with_non_fluent("MOST", 1);
    instance.seed = 7;
    instance.on_progress = [&](const Progress& now) { reported = now.epochs; };
    instance.on_warning = [](const std::string&) {};
    return instance;
  };
  std::vector<InstanceResult> results(3);
  ManyPlanner planner(
      {.plan = interpreted(), .evaluation = {.episodes = 2}, .keep_policies = true, .workers = 1});
  planner.solve(3, load, [&](InstanceResult result) { results.at(result.index) = std::move(result); });
  CHECK(results[0].evaluation.mean == kBestReturn);
  CHECK(results[0].evaluation.episodes == 2);
  CHECK(results[0].statistics.epochs == 60);
  CHECK_FALSE(results[0].cancelled);
  CHECK(results[1].model.value().non_fluent(0) == 1);
  CHECK(results[1].policy.value().evaluate().mean == 3.5);
  CHECK(results[2].error.value().kind() == Error::Kind::Input);
  CHECK(reported == 60);

  int late = 0;
  planner.cancel();
  planner.solve(1, load, [&](const InstanceResult&) { ++late; });
  CHECK(late == 0);
}

TEST_CASE("a released program looks at the machine and profiles", "[release]") {
  const std::vector<Component> components = find_components();
  for (const char* name : {"compiler", "cpu", "driver", "gpu", "nvrtc", "cublas", "nccl"}) {
    CHECK(std::ranges::count(components, name, &Component::name) > 0);
  }

  static_assert(requires { profile(tank()); });
  const Profile result =
      profile(tank(), {.plan = {.execution = {.device = DeviceKind::Cpu, .threads = 1}, .plans = 4},
                       .sample_seconds = 0.001,
                       .sweep = false,
                       .listings = true});
  CHECK(result.policy == PolicyKind::Plan);
  CHECK(result.plans == 4);
  CHECK(result.horizon == 3);
  CHECK(result.cpu.value().rollout_steps_per_second == Approx(4 * 3 / result.cpu->epoch.median));
  CHECK_FALSE(result.gpu);
  CHECK(result.kernels.at(0).name == "forward");
  CHECK(result.kernels.at(0).per == "epoch");
  CHECK(result.listings.at(0).name == "forward step");
  CHECK(result.sweep.empty());
  CHECK_FALSE(result.trace.empty());
}

} // namespace gradplan::testing::released_library
