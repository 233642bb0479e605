#pragma once

#include "parser/lexer.hpp"

#include <RddlParser.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

namespace gradplan {

using grammar::RddlParser;

/// A lexeme as ANTLR sees it, at a fifth of the size of ANTLR's own tokens.
class LexemeToken final : public antlr4::Token {
public:
  LexemeToken(const Lexeme& lexeme, std::size_t type) : lexeme_(&lexeme), type_(type) {}

  [[nodiscard]] const Lexeme& lexeme() const { return *lexeme_; }

  [[nodiscard]] std::size_t getType() const override { return type_; }
  [[nodiscard]] std::string getText() const override { return std::string(lexeme_->text); }
  [[nodiscard]] std::string toString() const override { return getText(); }
  [[nodiscard]] std::size_t getLine() const override { return lexeme_->span.line; }
  [[nodiscard]] std::size_t getCharPositionInLine() const override { return lexeme_->span.column - 1; }
  [[nodiscard]] std::size_t getChannel() const override { return DEFAULT_CHANNEL; }
  [[nodiscard]] std::size_t getTokenIndex() const override { return INVALID_INDEX; }
  [[nodiscard]] std::size_t getStartIndex() const override { return INVALID_INDEX; }
  [[nodiscard]] std::size_t getStopIndex() const override { return INVALID_INDEX; }
  [[nodiscard]] antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  [[nodiscard]] antlr4::CharStream* getInputStream() const override { return nullptr; }

private:
  const Lexeme* lexeme_;
  std::size_t type_;
};

inline const Lexeme& lexeme_of(const antlr4::Token* token) {
  return dynamic_cast<const LexemeToken&>(*token).lexeme();
}

/// Feeds our lexemes to the generated parser.
class LexemeStream final : public antlr4::TokenStream {
public:
  /// `vocabulary` numbers the grammar's literals. The lexemes must outlive the stream.
  void fill(const std::vector<Lexeme>& lexemes, const antlr4::dfa::Vocabulary& vocabulary) {
    static const Symbols symbols = number_symbols(vocabulary);
    tokens_.reserve(lexemes.size());
    for (const Lexeme& lexeme : lexemes) {
      tokens_.emplace_back(lexeme, token_type(lexeme, symbols));
    }
  }

  antlr4::Token* LT(ssize_t k) override {
    const ssize_t at = static_cast<ssize_t>(position_) + (k > 0 ? k - 1 : k);
    return at < 0 ? nullptr : get(at);
  }
  std::size_t LA(ssize_t k) override { return LT(k)->getType(); }
  [[nodiscard]] antlr4::Token* get(std::size_t index) const override {
    return &tokens_[std::min(index, tokens_.size() - 1)];
  }
  void consume() override { ++position_; }
  std::size_t index() override { return position_; }
  void seek(std::size_t index) override { position_ = index; }
  std::size_t size() override { return tokens_.size(); }

  // Every token stays in memory, so marks have nothing to hold.
  ssize_t mark() override { return 0; }
  void release(ssize_t /*marker*/) override {}

  // Only ANTLR's own error messages, which are never shown, ask for these.
  [[nodiscard]] antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  [[nodiscard]] std::string getSourceName() const override { return {}; }
  std::string getText() override { return {}; }
  std::string getText(const antlr4::misc::Interval& /*interval*/) override { return {}; }
  std::string getText(antlr4::RuleContext* /*context*/) override { return {}; }
  std::string getText(antlr4::Token* /*start*/, antlr4::Token* /*stop*/) override { return {}; }

private:
  using Symbols = std::unordered_map<std::string, std::size_t>;

  static Symbols number_symbols(const antlr4::dfa::Vocabulary& vocabulary) {
    Symbols symbols;
    for (std::size_t type = 1; type <= vocabulary.getMaxTokenType(); ++type) {
      if (const std::string literal(vocabulary.getLiteralName(type)); !literal.empty()) {
        symbols.emplace(literal.substr(1, literal.size() - 2), type);
      }
    }
    return symbols;
  }

  static std::size_t token_type(const Lexeme& lexeme, const Symbols& symbols) {
    switch (lexeme.kind) {
    case LexemeKind::Name: return RddlParser::NAME;
    case LexemeKind::Variable: return RddlParser::VARIABLE;
    case LexemeKind::Object: return RddlParser::OBJECT;
    case LexemeKind::Number: return RddlParser::NUMBER;
    case LexemeKind::Aggregation:
      return lexeme.text.ends_with("Discrete") ? RddlParser::DISCRETE : RddlParser::AGGREGATION;
    case LexemeKind::Symbol: return symbols.at(std::string(lexeme.text));
    case LexemeKind::End: break;
    }
    return antlr4::Token::EOF;
  }

  // ANTLR's interface hands out non-const tokens from const methods.
  mutable std::vector<LexemeToken> tokens_;
  std::size_t position_ = 0;
};

} // namespace gradplan
