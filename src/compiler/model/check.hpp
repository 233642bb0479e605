#pragma once

#include "compiler/model/checked_model.hpp"

#include <vector>

namespace gradplan {

/// Decodes, parses and checks RDDL. Throws an input error that lists what is wrong, or a resource
/// error past a limit of `parser/limits.hpp`.
CheckedModel check_sources(const std::vector<Source>& sources, const LoadOptions& options = {});

/// Throws a resource error if a file of this size is past the limit.
void limit_file_size(const std::string& name, std::size_t bytes);

} // namespace gradplan
