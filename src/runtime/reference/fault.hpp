#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>

namespace gradplan::reference {

/// An operation met a value that it is not defined for. The interpreter adds where and when.
class Fault : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The shortest text that reads back as `value`.
inline std::string format_number(double value) {
  if (std::isnan(value)) {
    return "NaN";
  }
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

} // namespace gradplan::reference
