#pragma once

#include "io/json_writer.hpp"

#include <gradplan/profile.hpp>

namespace gradplan::cli {

/// Tables for a person to read.
std::string describe_profile(const Model& model, const Profile& profile);
void write_profile(JsonWriter& json, const Model& model, const Profile& profile);
/// In the Trace Event format, which Chrome and Perfetto open.
void write_trace(JsonWriter& json, const Profile& profile);

} // namespace gradplan::cli
