#pragma once

#include "core/resources.hpp"

#include <gradplan/error.hpp>

#include <cstddef>
#include <string>

namespace gradplan {

inline Error out_of_memory(const std::string& device, std::size_t wanted, std::size_t free) {
  return {Error::Kind::Resource, "out of memory on " + device + ": " + format_bytes(wanted) +
                                     " wanted, and " + format_bytes(free) + " free"};
}

/// Throws if a copy would overrun its buffer, and says whether there is anything to copy.
inline bool check_transfer(std::size_t bytes, std::size_t capacity) {
  if (bytes > capacity) {
    throw Error(Error::Kind::Internal, "a copy of " + std::to_string(bytes) + " bytes overruns a buffer of " +
                                           std::to_string(capacity));
  }
  return bytes > 0;
}

} // namespace gradplan
