#pragma once

#include <string>

namespace gradplan::testing {

/// Whether there is a reason, which is then printed, and makes CTest list the test as skipped.
bool skipped_because(const std::string& reason);
bool anything_skipped();

} // namespace gradplan::testing

/// Leaves the test, visibly, unless `reason` is empty.
#define SKIP_IF(reason)                                                                                      \
  if (::gradplan::testing::skipped_because(reason))                                                          \
  return
