#define CATCH_CONFIG_RUNNER
#include "support/paths.hpp"
#include "support/skip.hpp"

#include <catch2/catch.hpp>

#include <cstdlib>

int main(int argc, char** argv) {
  // Test kernels stay out of the user's own cache.
  setenv("GRADPLAN_CACHE_DIR", gradplan::testing::build_file("test-cache").c_str(), 0);

  Catch::Session session;
  int skip_status = 0;
  session.cli(session.cli() | Catch::clara::Opt(skip_status, "status")["--skip-status"](
                                  "the exit status if nothing failed but something was skipped"));
  if (session.applyCommandLine(argc, argv) != 0) {
    return EXIT_FAILURE;
  }
  const int result = session.run();
  if (session.configData().listTestNamesOnly) {
    return result; // CTest's discovery reads the number of tests from the status.
  }
  if (result != 0) {
    return EXIT_FAILURE;
  }
  return gradplan::testing::anything_skipped() ? skip_status : EXIT_SUCCESS;
}
