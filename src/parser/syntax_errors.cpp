#include "parser/syntax_errors.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Names a construct that other tools read and gradplan does not, or returns nothing.
std::string unsupported(const Lexeme& previous, const Lexeme& found) {
  if (found.depth == 0 && found.text == "policy") {
    return "policy blocks are not supported";
  }
  if (previous.text.starts_with('$') && found.text == "[") {
    return "calls into Python (" + ticked(previous.text) + ") are not supported";
  }
  const bool opens_vector = found.text == "<" || (found.text == "[" && previous.text == ":");
  const bool selects_member = found.text == "." || previous.text == ".";
  return opens_vector || selects_member ? "rddlsim's vector types are not supported" : "";
}

bool starts_section(const Lexeme& previous, const Lexeme& found) {
  return found.kind == LexemeKind::Name && found.depth <= 1 &&
         (previous.text.empty() || previous.text == ";" || previous.text == "{" || previous.text == "}");
}

/// Whether the statement that has just gone wrong is a section, inside another.
bool is_nested_section(std::span<const Lexeme> lexemes, std::size_t at) {
  return at >= 2 && (lexemes[at].text == "{" || lexemes[at].text == "=") && lexemes[at - 1].depth > 1 &&
         (lexemes[at - 2].text == ";" || lexemes[at - 2].text == "{") &&
         std::ranges::count(section_keywords(), lexemes[at - 1].text) > 0;
}

std::string advice(const Lexeme& previous, const Lexeme& found, const std::string& expected) {
  if (expected == "'else'") {
    return "; every 'if' needs an 'else'";
  }
  if (found.text == "=" && expected != "an expression" && expected != "':'") {
    return "; equality is written '=='";
  }
  if (found.text == "{" && previous.kind == LexemeKind::Name && expected != "':'") {
    return "; an aggregation is written like sum_{?x : type}";
  }
  if (previous.text == "(" && expected == "')'" && found.kind == LexemeKind::Name) {
    return "; the head of a CPF takes variables, as in f'(?x)";
  }
  if (found.text == "," && previous.kind == LexemeKind::Number && expected == "';'") {
    return "; a number is written like 1234.5, with no comma";
  }
  return "";
}

} // namespace

std::string misplaced_section(std::string_view keyword, const std::string& outer) {
  return ticked(keyword) +
         " is misplaced: it is a section of its own, so it goes after the '}' that closes " + outer;
}

void report_syntax_error(std::span<const Lexeme> lexemes, std::size_t at, const std::string& expected,
                         Diagnostics& diagnostics) {
  const Lexeme& found = lexemes[at];
  const Lexeme previous = at > 0 ? lexemes[at - 1] : Lexeme{};
  if (const std::string refusal = unsupported(previous, found); !refusal.empty()) {
    diagnostics.error(found.span, refusal);
    return;
  }
  if (is_nested_section(lexemes, at)) {
    diagnostics.error(previous.span, misplaced_section(previous.text, "this one"));
    return;
  }
  if (starts_section(previous, found) && (found.depth == 0 || expected == "'}'")) {
    const std::string what =
        found.depth == 0 ? "expected 'domain', 'non-fluents' or 'instance', found " : "unknown section ";
    diagnostics.error(found.span, what + ticked(found.text) + did_you_mean(found.text, section_keywords()));
    return;
  }
  // What is missing at the end of a line is shown there, not at whatever comes next.
  Span span = found.span;
  if (at > 0 && (found.kind == LexemeKind::End || (expected == "';'" && previous.span.line < span.line))) {
    span = previous.span;
    span.column += span.length;
    span.length = 1;
  }
  const std::string name = found.kind == LexemeKind::End ? "the end of the file" : ticked(found.text);
  diagnostics.error(span, "expected " + expected + ", found " + name + advice(previous, found, expected));
}

std::size_t end_of_statement(std::span<const Lexeme> lexemes, std::size_t at, int depth) {
  for (; lexemes[at].kind != LexemeKind::End; ++at) {
    const Lexeme& lexeme = lexemes[at];
    if (lexeme.text == ";" && lexeme.depth <= depth) {
      return at + 1;
    }
    if (lexeme.text == "}" && lexeme.depth <= depth) {
      return at;
    }
    if (lexeme.text == "}" && depth == 0 && lexeme.depth == 1) {
      return at + (lexemes[at + 1].text == ";" ? 2 : 1);
    }
  }
  return at;
}

} // namespace gradplan
