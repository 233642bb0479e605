#pragma once

namespace gradplan {

/// A stretch of source text. Lines and columns start at 1 and count characters.
struct Span {
  int source = 0;
  int line = 0;
  int column = 0;
  int length = 0;
};

} // namespace gradplan
