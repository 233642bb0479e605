#include "cli/program.hpp"
#include "support/environment.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace gradplan::testing {
namespace {

using Catch::Contains;

/// All that a short run writes when both its streams are a terminal.
std::string on_terminal(Words words) {
  const Descriptor screen(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  REQUIRE((grantpt(screen.number()) == 0 && unlockpt(screen.number()) == 0));
  const std::string terminal = ptsname(screen.number());
  words.insert(words.begin(), build_file("gradplan"));
  CHECK(Process(words, {.output = terminal, .errors = terminal}).wait() == 0);
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(screen.number(), block.data(), block.size())) > 0;) {
    text.append(block.data(), count);
  }
  return text;
}

} // namespace

TEST_CASE("The bar and colour are for terminals, and NO_COLOR leaves only the bar", "[cli]") {
  const Words words = {"plan", "lqr", "-e", "100"};
  const ScopedVariable kind("TERM", "xterm");
  const ScopedVariable colourful("NO_COLOR", std::nullopt);
  CHECK_THAT(on_terminal(words), Contains("%  best return -") && Contains(" left") &&
                                     Contains(" \rproblem") && Contains("\033[32mnone\033[0m"));
  const Outcome piped = run(words);
  CHECK(piped.errors.empty());
  CHECK_THAT(piped.output, Contains("violations  none\n") && !Contains("\033") && !Contains("\r"));

  const ScopedVariable plain("NO_COLOR", "1");
  CHECK_THAT(on_terminal(words), Contains("%  best return -") && !Contains("\033"));
}

} // namespace gradplan::testing
