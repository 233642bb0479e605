#pragma once

#include "parser/diagnostics.hpp"
#include "parser/span.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace gradplan {

enum class LexemeKind : std::uint8_t {
  Name,
  Variable,
  Object,
  Number,
  Aggregation, ///< The text is the name alone, without its `_`.
  Symbol,      ///< A keyword or punctuation: a literal of the grammar.
  End,
};

struct Lexeme {
  std::string_view text;
  Span span;
  /// How many braces are open before it.
  int depth = 0;
  LexemeKind kind = LexemeKind::End;
};

/// Splits decoded text into lexemes that point into it. The last one is `End`.
std::vector<Lexeme> tokenize(std::string_view text, int source, Diagnostics& diagnostics);

/// The words that start a block or a section. Elsewhere they are ordinary names.
std::span<const std::string_view> section_keywords();

} // namespace gradplan
