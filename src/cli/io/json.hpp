#pragma once

#include "io/output.hpp"
#include "report/json.hpp"

namespace gradplan::cli {

inline void print_json(const Json& document) {
  print(json_text(document) + '\n');
}

} // namespace gradplan::cli
