#include "compiler/emit/kernel_source.hpp"
#include "engine/round/plan_selection.hpp"
#include "planner/local_search/local_moves.hpp"
#include "planner/population/search_spaces.hpp"
#include "runtime/components.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/gpu.hpp"
#include "support/problems.hpp"
#include "support/searches.hpp"

#include <catch2/catch.hpp>

#include <numeric>

namespace gradplan::testing {
namespace {

using Plans = std::vector<std::vector<double>>;

constexpr int kRoundPlans = 37;
constexpr int kRoundSteps = 7;

/// Twenty tanks that do not interact, with an action of each kind. A perfect plan returns 0.
Model tank_farm(const std::string& noise) {
  return model_from(R"(domain farm {
    types { tank : object; gear : {@low, @mid, @high}; };
    pvariables {
      x(tank) : {state-fluent, real, default = 0};
      u(tank) : {action-fluent, real, default = 0}; open(tank) : {action-fluent, bool, default = false};
      n : {action-fluent, int, default = 0}; g : {action-fluent, gear, default = @low};
    };
    cpfs { x'(?t) = u(?t); };
    action-preconditions { forall_{?t : tank} [u(?t) >= -1 ^ u(?t) <= 1]; };
    reward = -(sum_{?t : tank} [abs[x'(?t) - 1] + ~open(?t)]) - abs[n - 2] - (g ~= @high) + )" +
                    noise + R"(;
  }
  non-fluents tanks { domain = farm; objects { tank : {)" +
                    object_list(20) + R"(}; }; }
  instance one { domain = farm; non-fluents = tanks; max-nondef-actions = pos-inf; horizon = 7; discount = 1.0; })");
}

using Kind = kernel::PlanEdit::Kind;

/// `write(plan, its edit)` for every plan, all at once.
template <class Write> void edit_plans(PlanEdits& edits, int plans, const Write& write) {
  RoundArray<kernel::PlanEdit>& all = edits.next_edits(plans);
  for (int plan = 0; plan < plans; ++plan) {
    write(plan, all.items[plan] = {});
  }
  all.send();
  edits.flush();
}

struct Farm {
  Farm(DeviceKind kind, int samples, bool on_device = true, Objective objective = {})
      : task(checked_model(tank_farm(samples > 1 ? "Normal(0, 1)" : "0")), true),
        setup(task, {.plans = kRoundPlans, .samples = samples, .objective = objective}),
        kernels(loaded(kind, on_device)), edits(task, kernels.trainer, start, std::nullopt) {
    std::ranges::fill(edits.rate_factors().items, 2);
    edits.rate_factors().send();
    edit_plans(edits, kRoundPlans, [](int plan, kernel::PlanEdit& edit) {
      edit = {Kind::Draw, 0, 0.5, plan > 0 ? 1.0 : 0.0, 1, 1, 1000ULL * plan, 0.01 * plan, 0, 0, 0, 0};
    });
  }

  void edit(int edited, Kind kind, int from = 0) {
    edit_plans(edits, kRoundPlans, [&](int plan, kernel::PlanEdit& edit) {
      edit.kind = plan == edited ? kind : Kind::Keep;
      edit.from = from;
    });
  }

  void select(kernel::Selection what, int plans = kRoundPlans) {
    kernel::SelectArguments arguments{};
    arguments.selection = what;
    arguments.plans = plans;
    arguments.horizon = kRoundSteps;
    arguments.seed = 7;
    arguments.widening = arguments.annealing = arguments.reward_scale = arguments.discount = 1;
    selection.select(arguments);
    edits.flush();
  }

  [[nodiscard]] Kernels loaded(DeviceKind kind, bool on_device) const {
    TrainingJob job = plan_job(task, setup);
    job.rounds_on_device = on_device;
    Kernels made = Kernels::make({Backend::open(kind, {})}, job);
    made.load();
    return made;
  }

  /// Through the host's copy, and so without the round kernel.
  [[nodiscard]] Plans rows(ParameterStore::Part part) const {
    const TiledArray& array = kernels.trainer->array(part);
    Plans result(kRoundPlans, std::vector<double>(std::min<std::int64_t>(
                                  array.slots(), kernels.trainer->job().slot_of(kRoundSteps))));
    for (int plan = 0; plan < kRoundPlans; ++plan) {
      array.read(plan, 0, result[plan]);
    }
    return result;
  }

  std::vector<double> plan(int row) {
    std::vector<double> steps(task.slots().size() * kRoundSteps);
    edits.read(row, steps);
    return steps;
  }

  Task task;
  Setup setup;
  Start start = initial_start(task, setup);
  Kernels kernels;
  PlanEdits edits;
  PlanSelection selection{task,
                          edits,
                          kRoundPlans,
                          {kPlanSelection, spaces::kRateFactor, 0, 0, 0.5, 10, 0, 0, 1},
                          spaces::kPlans};
};

void check_take_over(DeviceKind kind, int samples) {
  Farm farm(kind, samples);
  Trainer& before = *farm.kernels.trainer;
  before.train({farm.start, kRoundPlans, 0, 3});
  std::vector<double> wild(farm.task.slots().size() * kRoundSteps, 7);
  wild[0] = -7;
  farm.edits.write({kRoundPlans - 1}, wild);
  const auto state = [&] {
    return std::vector{farm.rows(ParameterStore::Parameters), farm.rows(ParameterStore::FirstMoments),
                       farm.rows(ParameterStore::SecondMoments)};
  };
  const std::vector<Plans> expected = state();
  const std::vector<double> legal = farm.plan(5);

  Kernels other = Kernels::like(before.job(), before, *farm.kernels.evaluator);
  std::swap(other.trainer, farm.kernels.trainer);
  farm.edits.take_over(before);
  CHECK(state() == expected);
  CHECK(farm.kernels.trainer->settings().get(5, kernel::Age) == 3);

  farm.edits.clamp();
  CHECK(farm.plan(5) == legal);
  CHECK(farm.plan(kRoundPlans - 1) != wild);
  clamp_steps(farm.task, wild);
  CHECK(farm.plan(kRoundPlans - 1) == wild);
}

void check_edits(DeviceKind kind, int samples) {
  Farm farm(kind, samples);
  const std::size_t width = farm.task.slots().size();
  std::vector<double> no_op(width * kRoundSteps);
  fill_no_op(farm.task, no_op);
  CHECK(farm.plan(0) == no_op);
  std::vector<double> drawn = farm.plan(5);
  const std::vector<double> unclamped = drawn;
  clamp_steps(farm.task, drawn);
  CHECK(drawn == unclamped);
  const auto held = std::inner_product(drawn.begin() + std::ssize(drawn) / kRoundSteps, drawn.end(),
                                       drawn.begin(), 0, std::plus(), std::equal_to());
  CHECK(held == Approx(0.5 * static_cast<double>(width) * (kRoundSteps - 1)).epsilon(0.25));

  farm.kernels.trainer->train({farm.start, kRoundPlans, 0, 3});
  const Plans before = farm.rows(ParameterStore::Parameters);
  const Plans moments = farm.rows(ParameterStore::SecondMoments);
  CHECK(farm.plan(0) == no_op); // Its rate is 0.
  CHECK(farm.plan(5) != drawn);
  farm.edit(36, Kind::Copy, 5);
  farm.edit(5, Kind::Draw);
  farm.edit(1, Kind::Copy, 2);
  farm.edit(2, Kind::ClearMoments);
  farm.edits.write({10, 3, 4}, drawn);
  CHECK(farm.plan(5) == no_op);
  CHECK(farm.plan(18) == drawn);
  const Plans after = farm.rows(ParameterStore::Parameters);
  const Plans moments_after = farm.rows(ParameterStore::SecondMoments);
  CHECK(Plans{after[36], after[1], after[2], after[11]} ==
        Plans{before[5], before[2], before[2], before[11]});
  CHECK(Plans{moments_after[36], moments_after[1]} == Plans{moments[5], moments[2]});
  CHECK(std::ranges::max(moments[2]) > 0);
  CHECK(std::ranges::max(moments_after[2]) + std::ranges::max(moments_after[5]) == 0);

  farm.edits.shift();
  std::shift_left(drawn.begin(), drawn.end(), static_cast<std::ptrdiff_t>(width));
  CHECK(farm.plan(14) == drawn);
}

/// The best return of 37 chains, after checking that it is the true one.
double moved_return(DeviceKind kind, int batches) {
  Farm farm(kind, 1);
  Random random(1);
  LocalMoves moves(farm.task, *farm.kernels.evaluator, kRoundPlans, random);
  std::vector<double> best = farm.plan(0);
  moves.start(best, {farm.start});
  Replay replay(farm.task);
  double value = replay.score(farm.start, best).value;
  for (int batch = 0; batch < batches; ++batch) {
    moves.try_moves({farm.start}, *farm.kernels.trainer, kRoundPlans);
    moves.take_best(best);
    const double next = replay.score(farm.start, best).value;
    REQUIRE(next >= value - 1e-3);
    value = next;
  }
  return value;
}

void check_levels(DeviceKind kind) {
  Farm farm(kind, 4, true, {Objective::Kind::Cvar, 0.5});
  farm.selection.rank(std::array{Score{0, 0, -1, -3}, Score{}, Score{0, 0, -1, -5}});
  farm.select(kernel::Selection::SetRiskLevels, 3);
  farm.edit(3, Kind::Copy, 2);
  const TiledArray& plans = farm.kernels.trainer->parameters();
  CHECK(std::array{plans.get(0, 0), plans.get(1, 0), plans.get(2, 0), plans.get(3, 0)} ==
        std::array{-3.0, 0.0, -5.0, -5.0});
}

/// Ties, a missed constraint and a plan that is not a number, among scores in no order.
std::vector<Score> mixed_scores(int plans) {
  std::vector<Score> scores(plans);
  for (int plan = 0; plan < plans; ++plan) {
    scores[plan] = {0, 0, 1.0 * (plan * 7 % 16)};
  }
  scores[4] = {0, 0.5, 99};
  scores[33] = {};
  return scores;
}

void check_standings(DeviceKind kind) {
  Farm farm(kind, 1);
  const kernel::Standings& standings = farm.selection.rank(mixed_scores(kRoundPlans));
  CHECK(std::ranges::equal(standings.best, std::array{9, 25, 2}));
  CHECK(standings.leader.value == 15);
  CHECK(standings.highest.value == 99);
  CHECK(standings.faulty == 33);
  farm.kernels.trainer->settings().set(20, kernel::Faulted, 1);
  CHECK(farm.selection.rank(mixed_scores(kRoundPlans)).faulty == 20);
}

void check_halving(DeviceKind kind) {
  constexpr int kPlans = kRoundPlans - 1;
  Farm farm(kind, 1);
  const std::vector<Score> scores = mixed_scores(kPlans);
  std::vector<int> order(kPlans);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int a, int b) { return scores[a].beats(scores[b]); });
  Plans best;
  for (const int plan : std::span(order).first(kPlans / 2)) {
    best.push_back(farm.plan(plan));
  }
  farm.selection.rank(scores);
  farm.select(kernel::Selection::Halve, kPlans);
  Plans kept;
  for (int plan = 0; plan < kPlans / 2; ++plan) {
    kept.push_back(farm.plan(plan));
  }
  CHECK(std::ranges::is_permutation(kept, best));
}

void check_same_rows(const Farm& farm, const Farm& reference) {
  for (const auto part : {ParameterStore::Parameters, ParameterStore::Rates, ParameterStore::Settings}) {
    const Plans expected = reference.rows(part);
    const Plans found = farm.rows(part);
    for (int plan = 0; plan < kRoundPlans; ++plan) {
      CHECK_THAT(found[plan], Catch::Approx(expected[plan]).margin(1e-6));
    }
  }
}

} // namespace

TEST_CASE("The standings name the best plans, the highest value and the first faulty plan", "[round]") {
  check_standings(DeviceKind::Cpu);
}

TEST_CASE("Halving keeps the better half, in the first rows", "[round]") {
  check_halving(DeviceKind::Cpu);
}

TEST_CASE("A GPU ranks and selects plans as the host does", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_standings(DeviceKind::Gpu);
  check_halving(DeviceKind::Gpu);
  const int samples = GENERATE(1, 64);
  Farm on_gpu(DeviceKind::Gpu, samples);
  Farm on_host(DeviceKind::Gpu, samples, false);
  for (Farm* farm : {&on_gpu, &on_host}) {
    using enum kernel::Selection;
    farm->select(RestartAll);
    for (int round = 0; round < 8; ++round) {
      farm->selection.rank(mixed_scores(kRoundPlans));
      farm->edits.give(farm->plan(round));
      for (const kernel::Selection what :
           {ReplaceLast, ReplaceLosers, RestartFaultyAndOld, SetChangedValues}) {
        farm->select(what);
      }
    }
  }
  check_same_rows(on_gpu, on_host);
}

TEST_CASE("Risk levels are set before plans are copied", "[round]") {
  check_levels(DeviceKind::Cpu);
}

TEST_CASE("Plans are copied, drawn, written and shifted in place", "[round]") {
  check_edits(DeviceKind::Cpu, GENERATE(1, 64));
}

TEST_CASE("Plans are taken over with their moments, and clamped", "[round]") {
  check_take_over(DeviceKind::Cpu, GENERATE(1, 64));
}

TEST_CASE("A GPU takes over and clamps plans", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_take_over(DeviceKind::Gpu, GENERATE(1, 64));
}

TEST_CASE("Local moves of every kind of action gain, and never lose", "[round]") {
  CHECK(moved_return(DeviceKind::Cpu, 400) > -40); // The no-op returns -301.
}

TEST_CASE("Plans that pool their samples train as so few plans with so many samples do", "[round]") {
  const Task task(checked_model(bowl("u * Normal(0, 1)")), true);
  const auto trained = [&](int plans, int samples, int pooled) {
    const Setup setup(task, {.plans = plans, .samples = samples});
    const std::unique_ptr<Trainer> trainer =
        Trainer::make({Backend::open(DeviceKind::Cpu, {})}, plan_job(task, setup));
    trainer->load();
    REQUIRE(trainer->can_pool());
    const Start start = initial_start(task, setup);
    PlanEdits edits(task, trainer, start, 0.1);
    edit_plans(edits, plans, [](int /*plan*/, kernel::PlanEdit& edit) { edit.sets_rates = 1; });
    trainer->train({start, plans, 0, 5, kernel::Cut::None, pooled});
    return std::vector{trainer->parameters().get(0, 1), trainer->parameters().get(plans - 1, 1)};
  };
  CHECK(trained(2, 32, 2) == std::vector{trained(1, 64, 1)[0], 0.0});
  CHECK(trained(2, 32, 1)[0] != trained(1, 64, 1)[0]);
}

TEST_CASE("The round kernel compiles for a GPU in both precisions", "[nvrtc]") {
  SKIP_IF(why_no_nvrtc());
  CHECK(compile_for_gpu(round_kernel_source(false), 75).starts_with("\177ELF"));
  CHECK(compile_for_gpu(round_kernel_source(true), 90).starts_with("\177ELF"));
}

TEST_CASE("A GPU edits plans as the host does", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  const int samples = GENERATE(1, 64);
  check_edits(DeviceKind::Gpu, samples);
  const Farm on_gpu(DeviceKind::Gpu, samples);
  const Farm on_host(DeviceKind::Gpu, samples, false);
  check_same_rows(on_gpu, on_host);
}

TEST_CASE("A GPU sets risk levels before plans are copied", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  check_levels(DeviceKind::Gpu);
}

TEST_CASE("A GPU scores plans as the host does", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  const Objective objective = GENERATE(Objective{}, Objective{Objective::Kind::MeanVariance, 0.5});
  const Farm on_gpu(DeviceKind::Gpu, 2, true, objective);
  const Farm on_host(DeviceKind::Gpu, 2, false, objective);
  for (const auto& [count, samples] : {std::pair{kRoundPlans, 1}, {kRoundPlans, 3}, {2, 100}}) {
    const auto scores = [&, count = count, samples = samples](const Farm& farm) {
      return farm.kernels.trainer->evaluate(*farm.kernels.evaluator, {farm.start, count, samples});
    };
    const std::span<const Score> expected = scores(on_host);
    const std::span<const Score> found = scores(on_gpu);
    for (int plan = 0; plan < count; ++plan) {
      CHECK(found[plan].value == Approx(expected[plan].value).epsilon(1e-4));
      CHECK(found[plan].spread == Approx(expected[plan].spread).margin(1e-3));
      CHECK(found[plan].is_feasible());
    }
  }
}

TEST_CASE("Local moves on a GPU gain, and never lose", "[gpu][kernels]") {
  SKIP_WITHOUT_GPU();
  CHECK(moved_return(DeviceKind::Gpu, 400) > -40);
}

} // namespace gradplan::testing
