#include "placement/profile/sampler.hpp"
#include "planner/agents/agent.hpp"
#include "planner/agents/profiled_job.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

#include <numeric>

namespace gradplan {
namespace {

using Catch::Contains;
using testing::FakeGpu;
using Names = std::vector<std::string>;

struct Session {
  Session() { options.sample_seconds = 1e-4; }
  Profile run() { return profile_model(model, options, gpu.opener()); }

  Model model = Model::load({testing::example_file("reservoirs.rddl")});
  ProfileOptions options;
  FakeGpu gpu;
};

template <class Row> Names names_of(const std::vector<Row>& rows) {
  Names names;
  std::ranges::transform(rows, std::back_inserter(names), &Row::name);
  return names;
}

Timing exactly(double seconds) {
  return {seconds, seconds, seconds, 1};
}

} // namespace

TEST_CASE("Repeats are summarised by median and deciles", "[profile]") {
  const Timing timing = summarize_samples({10, 0, 9, 1, 8, 2, 7, 3, 6, 4, 5});
  CHECK(std::tuple(timing.median, timing.p10, timing.p90, timing.repeats) == std::tuple(5.0, 1.0, 9.0, 11));
  CHECK(summarize_samples({3}).p90 == 3);
  CHECK(is_unsteady(timing));
  CHECK_FALSE(is_unsteady({1, 0.95, 1.1}));
  CHECK(overlap(timing, exactly(8)));
  CHECK_FALSE(overlap(timing, exactly(10)));
}

TEST_CASE("The GPU wins from the batch after its last loss", "[profile]") {
  const auto point = [](int batch, double gpu) { return SweepPoint{batch, exactly(2), exactly(gpu)}; };
  CHECK(gpu_wins_from(std::vector{point(1, 1), point(8, 3), point(32, 1), point(128, 1)}) == 32);
  CHECK_FALSE(gpu_wins_from(std::vector{point(1, 1), point(8, 3)}));
  CHECK_FALSE(gpu_wins_from(std::vector{SweepPoint{1, {}, exactly(1)}}));
}

TEST_CASE_METHOD(Session, "A profile covers both devices, the transfers and every schedule", "[profile]") {
  const Profile result = run();
  REQUIRE((result.cpu && result.gpu));
  CHECK(gpu.starts == 1);
  CHECK_THAT(result.gpu->mapping, Contains("threads a block"));
  REQUIRE(names_of(result.kernels) ==
          Names{"forward", "backward", "update", "judge", "local move", "environment"});
  CHECK(*result.kernels[0].cpu_seconds + *result.kernels[1].cpu_seconds + *result.kernels[2].cpu_seconds ==
        Approx(result.cpu->epoch.median));
  CHECK(names_of(result.transfers) ==
        Names{"plans to the GPU", "plans from the GPU", "state to the GPU", "state from the GPU"});
  REQUIRE(names_of(result.schedules) == Names{"cpu", "gpu", "split"});
  const ScheduleProfile best = std::ranges::min(result.schedules, {}, &ScheduleProfile::expected_seconds);
  CHECK(best.chosen);
  CHECK((result.kernels[0].placed == DeviceKind::Cpu) == (best.name == "cpu"));
  REQUIRE_FALSE(result.sweep.empty());
  CHECK((result.sweep[0].cpu && result.sweep[0].gpu));
}

TEST_CASE_METHOD(Session, "Each device is profiled at the batch that planning has there", "[profile]") {
  options.quick = true;
  options.plan.budget.seconds = 10;
  options.plan.batch = GENERATE(0, 48);
  const Profile result = run();
  REQUIRE((result.cpu && result.gpu));
  for (const auto& [kind, device] :
       {std::pair{DeviceKind::Cpu, *result.cpu}, {DeviceKind::Gpu, *result.gpu}}) {
    options.plan.execution.device = kind;
    const std::atomic<bool> cancelled = false;
    const PlanStatistics planned = make_agent(model, options.plan, {cancelled, gpu.opener()})->statistics();
    CHECK(std::pair(device.plans, device.samples) == std::pair(planned.plans, planned.samples));
    CHECK_FALSE(device.round);
  }
  CHECK(result.plans == result.cpu->plans);
  CHECK((result.gpu->samples > result.cpu->samples) == (options.plan.batch == 0));
}

TEST_CASE_METHOD(Session, "The parts of real rounds add up to no more than the whole", "[profile]") {
  options.sweep = false;
  options.sample_seconds = 0.05;
  options.plan.execution.device = DeviceKind::Cpu;
  options.plan.mode = GENERATE(Mode::Offline, Mode::Online);
  const RoundProfile round = run().cpu.value().round.value();
  const std::array parts{round.training_seconds, round.evaluation_seconds, round.comparison_seconds,
                         round.selection_seconds, round.local_move_seconds};
  CHECK(std::ranges::min(parts) > 0);
  CHECK(std::accumulate(parts.begin(), parts.end(), 0.0) <= round.seconds);
  CHECK(round.epochs >= 1);
  CHECK(round.device_share == Approx(round.rollout_steps_per_second / round.filling_steps_per_second));
}

TEST_CASE_METHOD(Session, "A problem with no legal action has its kernels timed, but no rounds",
                 "[profile]") {
  model = testing::model_of(R"(pvariables { x : { state-fluent, real, default = 1 };
                                            a : { action-fluent, real, default = 0 }; };
                               cpfs { x' = x + a; };
                               reward = x';
                               action-preconditions { a >= 2; a <= 1; };)");
  options.sweep = false;
  options.plan.execution.device = DeviceKind::Cpu;
  const Profile result = run();
  CHECK_FALSE(result.kernels.empty());
  CHECK_FALSE(result.cpu.value().round);
  CHECK_THAT(result.warnings.back(), Contains("no value of 'a' is legal"));
}

TEST_CASE_METHOD(Session, "A failing GPU is left out of a profile, unless it was asked for", "[profile]") {
  gpu.fault = FakeGpu::Fault::Crashes;
  options.quick = true;
  const Profile result = run();
  CHECK((result.cpu && !result.gpu));
  CHECK_THAT(result.warnings.back(), Contains("the card crashed"));
  options.plan.execution.device = DeviceKind::Gpu;
  CHECK(testing::error_from([&] { run(); }, Error::Kind::Resource) == "the card crashed");
}

TEST_CASE_METHOD(Session, "A profile of the GPU alone has no CPU times for its kernels", "[profile]") {
  options.plan.execution.device = DeviceKind::Gpu;
  const Profile result = run();
  CHECK((result.gpu && !result.cpu));
  CHECK(names_of(result.schedules) == Names{"gpu"});
  CHECK(result.kernels.at(0).placed == DeviceKind::Gpu);
  CHECK_FALSE(result.kernels.at(0).cpu_seconds);
}

TEST_CASE_METHOD(Session, "The costliest line is the one with the most arithmetic", "[profile]") {
  model = testing::model_of(R"(pvariables { x : { state-fluent, real, default = 1 };
                                            a : { action-fluent, real, default = 0 }; };
                               cpfs { x' = tanh[sin[x + a] * exp[cos[a]]]; };
                               reward = x;)");
  options.quick = true;
  options.plan.execution.device = DeviceKind::Gpu;
  const CostlyLine line = run().lines.at(0);
  CHECK(line.line == 3);
  CHECK(line.text == "cpfs { x' = tanh[sin[x + a] * exp[cos[a]]]; };");
  CHECK(line.share > 0.8);
}

TEST_CASE_METHOD(Session, "A real GPU runs every schedule of a profile", "[profile][gpu]") {
  SKIP_WITHOUT_GPU();
  options.sweep = false;
  options.sample_seconds = 0.02;
  const Profile result = profile(model, options);
  CHECK(names_of(result.schedules) == Names{"cpu", "gpu", "split"});
  CHECK(result.gpu.value().plans * result.gpu->samples > result.plans * result.samples);
  CHECK(result.gpu->round.value().device_share > 0);
}

} // namespace gradplan
