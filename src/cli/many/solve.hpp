#pragma once

#include "many/inputs.hpp"
#include "many/record.hpp"

namespace gradplan::cli {

/// Whether the policy and the logs that the options ask for are there.
bool has_files(const Options& options, const Input& input);

/// Plans the inputs with these numbers in this process, and writes their policies and logs. Records arrive as
/// they finish, one at a time. After Ctrl-C, some get none.
void solve_inputs(const Options& given, const std::vector<Input>& inputs,
                  const std::vector<std::size_t>& wanted, const std::function<void(const Record&)>& deliver);

} // namespace gradplan::cli
