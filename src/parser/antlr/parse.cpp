#include "parser/parse.hpp"

#include "parser/antlr/lexeme_stream.hpp"
#include "parser/antlr/tree_builder.hpp"
#include "parser/brackets.hpp"
#include "parser/limits.hpp"
#include "parser/syntax_errors.hpp"

#include <algorithm>
#include <exception>
#include <memory>

namespace gradplan {
namespace {

/// Reports syntax errors through `Diagnostics`, and resumes after the statement that is wrong.
class Recovery final : public antlr4::DefaultErrorStrategy {
public:
  Recovery(std::span<const Lexeme> lexemes, Diagnostics& diagnostics)
      : lexemes_(lexemes), diagnostics_(diagnostics) {}

  [[nodiscard]] bool failed() const { return reported_at_ != INVALID_INDEX; }

  // By default ANTLR inserts or deletes one token and goes on, which causes false follow-up errors.
  void sync(antlr4::Parser* /*parser*/) override {}
  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    throw antlr4::InputMismatchException(parser);
  }

  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& /*error*/) override {
    const std::size_t at = parser->getInputStream()->index();
    const bool ran_off_the_end = failed() && lexemes_[at].kind == LexemeKind::End;
    if (at != reported_at_ && !ran_off_the_end) {
      reported_at_ = at;
      report_syntax_error(lexemes_, at, expectation(*parser), diagnostics_);
    }
  }

  void recover(antlr4::Parser* parser, std::exception_ptr error) override {
    const antlr4::ParserRuleContext& context = *parser->getContext();
    if (!is_statement(context.getRuleIndex())) {
      std::rethrow_exception(error);
    }
    antlr4::IntStream& input = *parser->getInputStream();
    input.seek(end_of_statement(lexemes_, input.index(), lexeme_of(context.start).depth));
  }

private:
  static bool is_statement(std::size_t rule) {
    switch (rule) {
    case RddlParser::RuleDocument:
    case RddlParser::RuleBlock:
    case RddlParser::RuleSection:
    case RddlParser::RuleTypeDefinition:
    case RddlParser::RuleDeclaration:
    case RddlParser::RuleCpf:
    case RddlParser::RuleCondition:
    case RddlParser::RuleAssignment: return true;
    default: return false;
    }
  }

  static std::string describe(std::size_t type, const antlr4::Parser& parser) {
    switch (type) {
    case RddlParser::NAME: return "a name";
    case RddlParser::VARIABLE: return "a variable such as ?x";
    case RddlParser::OBJECT: return "an enum value";
    case RddlParser::NUMBER: return "a number";
    case antlr4::Token::EOF: return "'domain', 'non-fluents' or 'instance'";
    default: return std::string(parser.getVocabulary().getLiteralName(type));
    }
  }

  static std::string expectation(antlr4::Parser& parser) {
    if (parser.getContext()->getRuleIndex() == RddlParser::RuleOperand &&
        parser.getContext()->start == parser.getCurrentToken()) {
      return "an expression";
    }
    const std::vector<ssize_t> types = parser.getExpectedTokens().toList();
    std::string text;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (i > 0) {
        text += i + 1 == types.size() ? " or " : ", ";
      }
      text += describe(types[i], parser);
    }
    return text;
  }

  std::span<const Lexeme> lexemes_;
  Diagnostics& diagnostics_;
  std::size_t reported_at_ = INVALID_INDEX;
};

/// Decides the grammar's operator loops, its only choices that are not LL(1): a loop goes on whenever
/// the next token is one of its operators. ANTLR's own prediction agrees, but takes 2 ms to start.
class GreedyLoops final : public antlr4::atn::ParserATNSimulator {
public:
  using ParserATNSimulator::ParserATNSimulator;

  std::size_t adaptivePredict(antlr4::TokenStream* input, std::size_t decision,
                              antlr4::ParserRuleContext* /*context*/) override {
    constexpr std::size_t repeat = 1;
    constexpr std::size_t leave = 2;
    antlr4::atn::ATNState* body = atn.decisionToState[decision]->transitions[0]->target;
    return atn.nextTokens(body).contains(input->LA(1)) ? repeat : leave;
  }
};

/// The generated parser, stopped before its recursion can exhaust the stack.
class BoundedParser final : public RddlParser {
public:
  BoundedParser(LexemeStream& stream, const Diagnostics& diagnostics)
      : RddlParser(&stream), diagnostics_(diagnostics) {
    auto& stock = *getInterpreter<antlr4::atn::ParserATNSimulator>();
    // The parser owns its interpreter.
    setInterpreter(new GreedyLoops(this, stock.atn, stock.decisionToDFA, stock.getSharedContextCache()));
  }

  void enterRule(antlr4::ParserRuleContext* context, std::size_t state, std::size_t rule) override {
    // There is no hook for leaving a rule, but whatever is open above the parent must have been left.
    while (!open_.empty() && open_.back().context != context->parent) {
      open_.pop_back();
    }
    const OpenRule parent = open_.empty() ? OpenRule() : open_.back();
    OpenRule entered{
        .context = context, .rule = rule, .brackets = parent.brackets, .prefixes = parent.prefixes};
    if (parent.rule == RuleOperand && (rule == RuleOperand || rule == RuleSum || rule == RuleExpression)) {
      ++entered.prefixes;
    } else if (rule == RuleExpression) {
      ++entered.brackets;
    }
    if (std::max(entered.brackets, entered.prefixes) > limits::nesting) {
      refuse_nesting(lexeme_of(getCurrentToken()).span, diagnostics_);
    }
    open_.push_back(entered);
    RddlParser::enterRule(context, state, rule);
  }

private:
  struct OpenRule {
    const antlr4::tree::ParseTree* context = nullptr;
    std::size_t rule = RuleDocument;
    /// Enclosing expressions, apart from those counted as prefixes.
    int brackets = -1;
    /// Enclosing unary operators, aggregations and `else` branches. Apart, so that `-(..)` counts once.
    int prefixes = 0;
  };

  const Diagnostics& diagnostics_;
  std::vector<OpenRule> open_;
};

} // namespace

std::vector<syntax::Block> parse_blocks(std::string_view text, int source, Diagnostics& diagnostics) {
  std::vector<Lexeme> lexemes = tokenize(text, source, diagnostics);
  diagnostics.throw_errors(); // A dropped character would only bring false syntax errors.
  drop_chain_brackets(lexemes);

  LexemeStream stream;
  BoundedParser parser(stream, diagnostics);
  stream.fill(lexemes, parser.getVocabulary());
  const auto recovery = std::make_shared<Recovery>(lexemes, diagnostics);
  parser.setErrorHandler(recovery);
  parser.removeErrorListeners();
  parser.setBuildParseTree(false);

  const RddlParser::DocumentContext& document = *parser.document();
  return recovery->failed() ? std::vector<syntax::Block>() : build_blocks(document, diagnostics);
}

} // namespace gradplan
