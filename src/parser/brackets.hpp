#pragma once

#include "parser/lexer.hpp"

#include <vector>

namespace gradplan {

/// Programs that bracket every operation write a long sum as `(((a + b) + c) + d)` or
/// `(a + (b + (c + d)))`. Drops such brackets where they are nested deeper than anyone writes by hand,
/// so that the chain is read as a flat one and stays within the limit on nesting.
void drop_chain_brackets(std::vector<Lexeme>& lexemes);

} // namespace gradplan
