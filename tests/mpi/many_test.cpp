#include "mpi/mpi_job.hpp"
#include "support/family.hpp"
#include "support/stand_ins.hpp"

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

TEST_CASE("The other ranks' results are kept while rank 0 is busy with its first", "[mpi][many]") {
  SKIP_WITHOUT_MPI();
  const ScratchFolder folder;
  const std::filesystem::path carts = folder.path() / "carts";
  std::filesystem::create_directory(carts);
  for (std::size_t number = 0; number < 6; ++number) {
    write_bytes(carts / ("cart" + std::to_string(number) + ".rddl"), cart_text(number));
  }
  // Rank 0 can compile nothing until all three of rank 1's results are in the file.
  write_script(folder.path() / "patient++", R"sh(
    for attempt in $(seq 900); do
      [ "$(wc -l <"${0%/*}/results")" -ge 3 ] && exec c++ "$@"
      sleep 0.1
    done
    kill -9 $$)sh");
  const Words command = {"many",
                         carts,
                         "-e",
                         "60",
                         "-b",
                         "16",
                         "--device",
                         "cpu",
                         "--json",
                         "--results",
                         folder.path() / "results"};
  const std::string prelude =
      "[ $rank != 0 ] || export GRADPLAN_CXX='" + (folder.path() / "patient++").string() + "'";
  const nlohmann::json results = MpiJob(2, command, prelude).finish().document();
  REQUIRE(results.size() == 6);
  for (const nlohmann::json& result : results) {
    CHECK(result.contains("return"));
  }
}

TEST_CASE("An MPI without support for threads is refused", "[mpi]") {
  SKIP_WITHOUT_MPI();
  const ScratchFolder folder;
  build_library(folder.path() / "single.so", R"(
    int PMPI_Init_thread(int*, char***, int, int*) __attribute__((weak));
    int MPI_Init_thread(int* count, char*** words, int, int* provided) {
      return PMPI_Init_thread(count, words, 0, provided);
    })");
  const std::string prelude =
      "[ $rank = 0 ] || export LD_PRELOAD='" + (folder.path() / "single.so").string() + "'";
  const Outcome outcome = MpiJob(2, {"check", example("lqr")}, prelude).finish();
  CHECK(outcome.status == 5);
  CHECK_THAT(outcome.errors, Catch::Contains("does not provide MPI_THREAD_SERIALIZED"));
}

} // namespace gradplan::testing
