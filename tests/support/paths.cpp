#include "support/paths.hpp"

namespace gradplan::testing {

std::filesystem::path source_file(std::string_view name) {
  return std::filesystem::path(GRADPLAN_SOURCE_DIR) / name;
}

std::filesystem::path build_file(std::string_view name) {
  return std::filesystem::path(GRADPLAN_BINARY_DIR) / name;
}

std::filesystem::path example_file(std::string_view name) {
  return source_file("rddl") / name;
}

} // namespace gradplan::testing
