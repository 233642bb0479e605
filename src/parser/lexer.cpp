#include "parser/lexer.hpp"

#include "parser/decode.hpp"
#include "parser/limits.hpp"

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

using namespace std::string_view_literals;

constexpr std::array section_words = {"domain"sv,
                                      "non-fluents"sv,
                                      "instance"sv,
                                      "requirements"sv,
                                      "types"sv,
                                      "objects"sv,
                                      "pvariables"sv,
                                      "cpfs"sv,
                                      "cdfs"sv,
                                      "action-preconditions"sv,
                                      "state-invariants"sv,
                                      "state-action-constraints"sv,
                                      "termination"sv,
                                      "init-state"sv,
                                      "reward"sv,
                                      "horizon"sv,
                                      "discount"sv,
                                      "max-nondef-actions"sv};
constexpr std::array reserved_words = {"if"sv, "then"sv, "else"sv, "switch"sv, "case"sv, "default"sv};
constexpr std::array long_symbols = {"<=>"sv, "=>"sv, "=="sv, "~="sv, "<="sv, ">="sv, ".."sv};
constexpr std::string_view short_symbols = "(){}[],;:=~^&|<>+-*/._";
constexpr std::string_view no_break_space = "\xC2\xA0";

/// Syntax of other languages, and characters pasted from a word processor, with what to write instead.
struct Typo {
  std::string_view typed;
  std::string_view advice;
};
constexpr std::array typos = {
    Typo{.typed = "!=", .advice = "RDDL writes '~=' for '!='"},
    Typo{.typed = "!", .advice = "RDDL writes '~' for '!'"},
    Typo{.typed = "&&", .advice = "RDDL writes '^' for '&&'"},
    Typo{.typed = "||", .advice = "RDDL writes '|' for '||'"},
    Typo{.typed = "**", .advice = "RDDL writes pow[x, y] for 'x ** y'"},
    Typo{.typed = "? :", .advice = "rddlsim's vector types are not supported"},
    Typo{.typed = "?:", .advice = "rddlsim's vector types are not supported"},
    Typo{.typed = "%", .advice = "RDDL writes mod[x, y] for 'x % y'"},
    Typo{.typed = "'", .advice = "a prime goes right after a fluent's name, as in f'(?x)"},
    Typo{.typed = "\xE2\x80\x99", .advice = "a prime is the plain apostrophe ('), not a curly quote"},
    Typo{.typed = "\xE2\x88\x92", .advice = "a minus is the plain hyphen (-), not a typographic sign"},
    Typo{.typed = "\xE2\x80\x93", .advice = "a minus is the plain hyphen (-), not a dash"},
    Typo{.typed = replacement_character, .advice = "unexpected character; outside comments RDDL is ASCII"}};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_alphanumeric(char c) {
  return is_letter(c) || is_digit(c);
}

/// Ctrl-Z is the end-of-file mark of old Windows editors.
bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r') || c == '\x1A';
}

class Lexer {
public:
  Lexer(std::string_view text, int source, Diagnostics& diagnostics)
      : rest_(text), here_{.source = source, .line = 1, .column = 1, .length = 1}, diagnostics_(diagnostics) {
  }

  std::vector<Lexeme> run() {
    while (!rest_.empty()) {
      if (!skip_blank()) {
        read_lexeme();
      }
    }
    emit(LexemeKind::End, 0);
    return std::move(lexemes_);
  }

private:
  [[nodiscard]] char at(std::size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  void advance(std::size_t bytes) {
    const std::string_view passed = rest_.substr(0, bytes);
    for (const char byte : passed) {
      if (byte == '\n') {
        ++here_.line;
        here_.column = 1;
      } else if (!continues_character(byte)) {
        ++here_.column;
      }
    }
    rest_.remove_prefix(passed.size());
  }

  void emit(LexemeKind kind, std::size_t bytes) {
    if (std::ssize(lexemes_) > limits::tokens) {
      diagnostics_.exceed(here_, "the file has too many names, numbers and symbols", limits::tokens);
    }
    Span span = here_;
    span.length = static_cast<int>(bytes);
    lexemes_.push_back({.text = rest_.substr(0, bytes), .span = span, .depth = depth_, .kind = kind});
    advance(bytes);
  }

  bool skip_blank() {
    if (is_space(at(0))) {
      advance(1);
    } else if (rest_.starts_with(no_break_space)) {
      advance(no_break_space.size());
    } else if (rest_.starts_with("//")) {
      advance(rest_.find('\n'));
    } else if (rest_.starts_with("/*")) {
      const std::size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) {
        diagnostics_.error(here_, "this comment is never closed with '*/'");
      }
      advance(std::min(end, rest_.size()) + 2);
    } else {
      return false;
    }
    return true;
  }

  void read_lexeme() {
    const char first = at(0);
    if (is_letter(first)) {
      read_word();
    } else if (is_digit(first) || (first == '.' && is_digit(at(1)))) {
      emit(LexemeKind::Number, number_end());
    } else if ((first == '?' || first == '@' || first == '$') && word_end() > 1) {
      emit(first == '?' ? LexemeKind::Variable : LexemeKind::Object, word_end());
    } else {
      read_symbol();
    }
  }

  /// Hyphens and underscores belong to a word only where a letter or digit follows them.
  [[nodiscard]] std::size_t word_end() const {
    std::size_t end = 1;
    for (std::size_t i = 1; is_alphanumeric(at(i)) || at(i) == '-' || at(i) == '_'; ++i) {
      end = is_alphanumeric(at(i)) ? i + 1 : end;
    }
    return end;
  }

  [[nodiscard]] std::size_t digits_end(std::size_t offset) const {
    while (is_digit(at(offset))) {
      ++offset;
    }
    return offset;
  }

  [[nodiscard]] std::size_t number_end() const {
    std::size_t end = digits_end(0);
    if (at(end) == '.' && at(end + 1) != '.') {
      end = digits_end(end + 1);
    }
    if (at(end) == 'e' || at(end) == 'E') {
      const std::size_t exponent = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
      end = is_digit(at(exponent)) ? digits_end(exponent) : end;
    }
    return end;
  }

  [[nodiscard]] bool section_can_start() const {
    if (depth_ > 1) {
      return false;
    }
    const std::string_view previous = lexemes_.empty() ? ";" : lexemes_.back().text;
    return previous == ";" || previous == "{" || previous == "}";
  }

  void read_word() {
    std::size_t end = word_end();
    end += at(end) == '\'' ? 1 : 0;
    const std::string_view word = rest_.substr(0, end);
    const auto among = [&](const auto& words) { return std::ranges::find(words, word) != words.end(); };
    const bool keyword = among(reserved_words) || (section_can_start() && among(section_words));
    emit(keyword ? LexemeKind::Symbol : LexemeKind::Name, end);
  }

  void read_symbol() {
    const char first = at(0);
    if (first == '_' && !lexemes_.empty() && lexemes_.back().kind == LexemeKind::Name) {
      lexemes_.back().kind = LexemeKind::Aggregation;
      advance(1);
      return;
    }
    if (short_symbols.find(first) == std::string_view::npos ||
        (at(1) == first && (first == '&' || first == '|' || first == '*'))) {
      reject();
      return;
    }
    const auto* const symbol =
        std::ranges::find_if(long_symbols, [&](std::string_view text) { return rest_.starts_with(text); });
    emit(LexemeKind::Symbol, symbol == long_symbols.end() ? 1 : symbol->size());
    depth_ = std::max(0, depth_ + static_cast<int>(first == '{') - static_cast<int>(first == '}'));
  }

  void reject() {
    for (const Typo& typo : typos) {
      if (rest_.starts_with(typo.typed)) {
        diagnostics_.error(here_, std::string(typo.advice));
        advance(typo.typed.size());
        return;
      }
    }
    if (at(0) == '#') {
      diagnostics_.error(here_, "a comment starts with '//', not '#'");
      advance(rest_.find('\n'));
      return;
    }
    std::size_t length = 1;
    while (continues_character(at(length))) {
      ++length;
    }
    const bool control = static_cast<unsigned char>(at(0)) < ' ' || at(0) == '\x7F';
    diagnostics_.error(here_, control ? "unexpected control character; is this a text file?"
                                      : "unexpected character " + ticked(rest_.substr(0, length)));
    advance(length);
  }

  std::string_view rest_;
  Span here_;
  int depth_ = 0;
  std::vector<Lexeme> lexemes_;
  Diagnostics& diagnostics_;
};

} // namespace

std::vector<Lexeme> tokenize(std::string_view text, int source, Diagnostics& diagnostics) {
  return Lexer(text, source, diagnostics).run();
}

std::span<const std::string_view> section_keywords() {
  return section_words;
}

} // namespace gradplan
