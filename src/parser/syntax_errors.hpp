#pragma once

#include "parser/diagnostics.hpp"
#include "parser/lexer.hpp"

#include <cstddef>
#include <span>
#include <string>

namespace gradplan {

/// Explains why `lexemes[at]` cannot stand where it does. `expected` names what could have, such as
/// `';'` or `an expression`.
void report_syntax_error(std::span<const Lexeme> lexemes, std::size_t at, const std::string& expected,
                         Diagnostics& diagnostics);

/// Where to go on after an error at `at`, in a statement that stands inside `depth` braces.
std::size_t end_of_statement(std::span<const Lexeme> lexemes, std::size_t at, int depth);

/// The message for a section that stands inside `outer`.
std::string misplaced_section(std::string_view keyword, const std::string& outer);

} // namespace gradplan
