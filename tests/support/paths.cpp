#include "support/paths.hpp"

namespace gradplan::testing {

std::filesystem::path source_file(std::string_view name) {
  return (build_file(GRADPLAN_BUILD_TO_SOURCE) / name).lexically_normal();
}

std::filesystem::path build_file(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::filesystem::path example_file(std::string_view name) {
  return source_file("rddl") / name;
}

} // namespace gradplan::testing
