#include "compiler/emit/support.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

#include <fstream>
#include <sstream>

namespace gradplan {

TEST_CASE("Every kernel support file is embedded unchanged", "[support]") {
  const auto folder = testing::source_file("src/kernel");
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".hpp" || entry.path().extension() == ".cuh") {
      std::ostringstream text;
      text << std::ifstream(entry.path()).rdbuf();
      CHECK(kernel_support(entry.path().lexically_relative(folder).string()) == text.str());
    }
  }
  CHECK_THROWS_WITH(kernel_support("absent.hpp"), Catch::Contains("absent.hpp"));
}

} // namespace gradplan
