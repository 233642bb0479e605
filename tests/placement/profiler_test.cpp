#include "placement/profile/sampler.hpp"
#include "planner/agents/profiled_job.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
namespace {

using Catch::Contains;
using testing::FakeGpu;
using Names = std::vector<std::string>;

struct Session {
  Session() { options.sample_seconds = 1e-4; }
  Profile run() { return profile_task(Task(checked_model(model), true), options, gpu.opener()); }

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
  CHECK(names_of(profile(model, options).schedules) == Names{"cpu", "gpu", "split"});
}

} // namespace gradplan
