#include "support/skip.hpp"

#include <catch2/catch.hpp>

#include <iostream>

namespace gradplan::testing {
namespace {

bool skipped = false;

} // namespace

bool skipped_because(const std::string& reason) {
  if (reason.empty()) {
    return false;
  }
  skipped = true;
  std::cout << "skipped \"" << Catch::getResultCapture().getCurrentTestName() << "\": " << reason << '\n';
  return true;
}

bool anything_skipped() {
  return skipped;
}

} // namespace gradplan::testing
