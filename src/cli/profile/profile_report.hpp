#pragma once

#include <gradplan/profile.hpp>

namespace gradplan::cli {

std::string describe_batch(const Profile& profile, int plans, int samples);
/// Each device's, where they differ, and the horizon.
std::string describe_batches(const Profile& profile);
/// Tables for a person to read.
std::string describe_profile(const Model& model, const Profile& profile);
std::string profile_json(const Model& model, const Profile& profile);
/// In the Trace Event format, which Chrome and Perfetto open.
std::string trace_json(const Profile& profile);

} // namespace gradplan::cli
