#pragma once

#include <gradplan/error.hpp>

#include <string>
#include <string_view>

namespace gradplan::cli {

/// The lines of stdin, each as soon as it is complete.
class LineReader {
public:
  /// Moves to the next line that is not blank. False at the end of the input.
  bool next();
  [[nodiscard]] std::string_view line() const { return line_; }
  /// An error at a byte of the current line.
  [[nodiscard]] Error error_at(std::size_t offset, const std::string& message,
                               Error::Kind kind = Error::Kind::Input) const;

private:
  bool advance();

  std::string line_;
  std::size_t number_ = 0;
};

} // namespace gradplan::cli
