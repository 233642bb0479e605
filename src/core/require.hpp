#pragma once

#include <gradplan/error.hpp>

#include <string>
#include <string_view>

namespace gradplan {

/// Throws a usage error with this message, unless the condition holds.
inline void require(bool holds, std::string_view message) {
  if (!holds) {
    throw Error(Error::Kind::Usage, std::string(message));
  }
}

} // namespace gradplan
