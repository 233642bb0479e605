#include "placement/profile/profiler.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("The GPU's start is blamed only where it keeps the job on the CPU", "[profile]") {
  using Catch::Contains;
  const auto reason = [](double on_cpu, double on_gpu, double split, double here) {
    const double least = std::min({on_cpu, on_gpu, split});
    const std::vector<ScheduleProfile> schedules{
        {.name = "cpu", .expected_seconds = on_cpu, .chosen = on_cpu == least},
        {.name = "gpu", .setup_seconds = 0.3, .expected_seconds = on_gpu, .chosen = on_gpu == least},
        {.name = "split", .setup_seconds = 0.3, .expected_seconds = split, .chosen = split == least}};
    return std::string(placement_reason(schedules, here, 1));
  };
  CHECK(reason(0.2, 0.4, 0.4, 0.5) == "faster here");
  CHECK_THAT(reason(0.2, 0.4, 0.4, 2), Contains("too short"));
  CHECK_THAT(reason(0.2, 0.6, 0.6, 2), Contains("whole schedule"));
  CHECK_THAT(reason(1.0, 0.6, 0.5, 2), Contains("whole schedule"));
}

} // namespace gradplan::testing
