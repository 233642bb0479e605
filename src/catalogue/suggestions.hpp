#pragma once

#include <string>
#include <vector>

namespace gradplan::catalogue {

/// `; did you mean 'a' or 'b'?` for the few candidates most like `name`, or nothing if none is like it.
/// A part of a name counts, so that `Reservoir` finds `Reservoir_ippc2023`.
std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates);

} // namespace gradplan::catalogue
