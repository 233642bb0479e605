#pragma once

#include <gradplan/profile.hpp>

#include <span>

namespace gradplan {

/// Why a kernel is where the chosen schedule puts it. `here` and `there` are its times on that device and on
/// the other. The first two schedules are the CPU's and the GPU's.
const char* placement_reason(std::span<const ScheduleProfile> schedules, double here, double there);

} // namespace gradplan
