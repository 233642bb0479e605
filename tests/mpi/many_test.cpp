#include "mpi/mpi_job.hpp"
#include "support/family.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

namespace gradplan::testing {

TEST_CASE("Two ranks share out the files of many, and find what one process finds", "[mpi][many]") {
  SKIP_WITHOUT_MPI();
  const ScratchFolder folder;
  for (std::size_t number = 0; number < 5; ++number) {
    write_bytes(folder.path() / ("cart" + std::to_string(number) + ".rddl"), cart_text(number));
  }
  const Words command = {"many", folder.path(), "-e", "60", "-b", "16", "--device", "cpu", "--json"};
  const nlohmann::json shared = MpiJob(2, command).finish().document();
  const nlohmann::json alone = run(command).document();
  REQUIRE(shared.size() == 5);
  for (std::size_t number = 0; number < 5; ++number) {
    CHECK(shared[number]["file"] == alone[number]["file"]);
    CHECK(shared[number]["return"] == alone[number]["return"]);
    CHECK(shared[number]["shares"][0]["rank"] == number % 2);
  }
}

} // namespace gradplan::testing
