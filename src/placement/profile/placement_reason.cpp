#include "placement/profile/placement_reason.hpp"

namespace gradplan {

const char* placement_reason(std::span<const ScheduleProfile> schedules, double here, double there) {
  if (here <= there) {
    return "faster here";
  }
  const ScheduleProfile& cpu = schedules[0];
  const ScheduleProfile& gpu = schedules[1];
  const bool start_decides = cpu.chosen && gpu.expected_seconds - gpu.setup_seconds < cpu.expected_seconds;
  return start_decides ? "the job is too short to repay the GPU's start"
                       : "slower here, but the whole schedule is the quickest";
}

} // namespace gradplan
