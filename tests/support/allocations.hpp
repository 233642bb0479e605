#pragma once

#include <cstdint>

namespace gradplan::testing {

/// How often any thread has called operator new so far. Linking this replaces that operator.
std::int64_t allocations();
/// The memory that operator new has handed out and that is not yet deleted.
std::int64_t allocated_bytes();

template <class Work> std::int64_t allocations_in(const Work& work) {
  const std::int64_t before = allocations();
  work();
  return allocations() - before;
}

} // namespace gradplan::testing
