#pragma once

#include <gradplan/report.hpp>

namespace gradplan::report {

std::string describe_batch(const Profile& profile, int plans, int samples);
/// Each device's, where they differ, and the horizon.
std::string describe_batches(const Profile& profile);
/// In the Trace Event format, which Chrome and Perfetto open.
std::string trace_json(const Profile& profile);

} // namespace gradplan::report
