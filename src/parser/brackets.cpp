#include "parser/brackets.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace gradplan {
namespace {

/// The infix operators of the grammar's rules from `expression` to `product`, each between spaces.
constexpr std::array<std::string_view, 7> infix_rules = {
    " <=> ", " => ", " | ", " ^ & ", " == ~= < <= > >= ", " + - ", " * / "};
constexpr int not_infix = -1;
constexpr int tightest_level = infix_rules.size();

/// Brackets up to this depth are left as they were written.
constexpr std::size_t kept_depth = 32;

struct Group {
  std::size_t open = 0;
  /// The loosest operator directly inside it.
  int loosest = tightest_level;
};

bool opens(const Lexeme& lexeme) {
  return lexeme.text == "(" || lexeme.text == "[";
}

bool closes(const Lexeme& lexeme) {
  return lexeme.text == ")" || lexeme.text == "]";
}

bool is_value(const Lexeme& lexeme) {
  return lexeme.kind == LexemeKind::Name || lexeme.kind == LexemeKind::Variable ||
         lexeme.kind == LexemeKind::Object || lexeme.kind == LexemeKind::Number;
}

bool ends_operand(const Lexeme& lexeme) {
  return is_value(lexeme) || closes(lexeme);
}

int infix_level(const Lexeme& lexeme) {
  const std::string spaced = ' ' + std::string(lexeme.text) + ' ';
  const auto* const found = std::ranges::find_if(
      infix_rules, [&](std::string_view rule) { return rule.find(spaced) != std::string_view::npos; });
  return found == infix_rules.end() ? not_infix : static_cast<int>(found - infix_rules.begin());
}

/// Keywords, commas and the like count as looser than any operator, so that their brackets are kept.
int level_of(const Lexeme& lexeme) {
  return is_value(lexeme) || lexeme.text == "~" ? tightest_level : infix_level(lexeme);
}

bool is_redundant(std::span<const Lexeme> lexemes, const Group& group, std::size_t close) {
  const bool paired = (lexemes[group.open].text == "(") == (lexemes[close].text == ")");
  if (!paired || !ends_operand(lexemes[close - 1])) {
    return false;
  }
  const Lexeme& before = lexemes[group.open - 1];
  const Lexeme& after = lexemes[close + 1];
  if (opens(before)) { // Every operator associates to the left.
    const int next = infix_level(after);
    return next != not_infix && next <= group.loosest;
  }
  const bool associative =
      before.text == "+" || before.text == "^" || before.text == "&" || before.text == "|";
  return associative && ends_operand(lexemes[group.open - 2]) && closes(after) &&
         level_of(before) <= group.loosest;
}

} // namespace

void drop_chain_brackets(std::vector<Lexeme>& lexemes) {
  std::vector<Group> groups;
  std::vector<std::size_t> dropped;
  for (std::size_t i = 0; i < lexemes.size(); ++i) {
    if (opens(lexemes[i])) {
      groups.push_back({.open = i});
    } else if (groups.empty()) {
      continue;
    } else if (closes(lexemes[i])) {
      if (groups.size() > kept_depth && is_redundant(lexemes, groups.back(), i)) {
        dropped.insert(dropped.end(), {groups.back().open, i});
      }
      groups.pop_back();
    } else if (groups.size() > kept_depth) {
      groups.back().loosest = std::min(groups.back().loosest, level_of(lexemes[i]));
    }
  }
  for (const std::size_t i : dropped) {
    lexemes[i].text = {};
  }
  std::erase_if(lexemes,
                [](const Lexeme& lexeme) { return lexeme.text.empty() && lexeme.kind != LexemeKind::End; });
}

} // namespace gradplan
