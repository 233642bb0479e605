#include "parser/parse.hpp"

#include "parser/lexer.hpp"
#include "parser/limits.hpp"
#include "support/models.hpp"
#include "support/paths.hpp"

#include <catch2/catch.hpp>

#include <fstream>
#include <set>

namespace gradplan {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using testing::error_from;

/// The lexemes of `text`, between bars.
std::string lexemes_of(const std::string& text) {
  const std::vector<Source> sources = {{.name = "test.rddl", .text = text}};
  Diagnostics diagnostics(sources);
  std::string result;
  for (const Lexeme& lexeme : tokenize(text, 0, diagnostics)) {
    result += "|" + std::string(lexeme.text);
  }
  diagnostics.throw_errors();
  return result;
}

std::string prefix_form(const syntax::Expr& expr) {
  std::string text(expr.word.text);
  for (const syntax::Expr& operand : expr.operands) {
    text += " " + prefix_form(operand);
  }
  return expr.operands.empty() ? text : "(" + text + ")";
}

std::string shape_of(const std::string& expression) {
  const std::vector<Source> sources = {
      {.name = "test.rddl", .text = "domain d { reward = " + expression + "; }"}};
  Diagnostics diagnostics(sources);
  const std::vector<syntax::Block> blocks = parse_blocks(sources[0].text, 0, diagnostics);
  diagnostics.throw_errors();
  return prefix_form(*blocks.at(0).reward);
}

std::string syntax_error(const std::string& text) {
  return error_from([&] { testing::model_from(text); });
}

std::string repeat(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) {
    result += text;
  }
  return result;
}

TEST_CASE("hyphens and primes belong to names", "[parser]") {
  CHECK(lexemes_of("x-1 x -1 x- 1") == "|x-1|x|-|1|x|-|1|");
  CHECK(lexemes_of("top-up'(?a-b,@1,$t_1)") == "|top-up'|(|?a-b|,|@1|,|$t_1|)|");
  CHECK(lexemes_of("sum_{ a_b") == "|sum|{|a_b|");
}

TEST_CASE("numbers are read in every spelling", "[parser]") {
  CHECK(lexemes_of("12 1.5 .5 1. 1e-3 2.E+4 1e @1..@4") == "|12|1.5|.5|1.|1e-3|2.E+4|1|e|@1|..|@4|");
}

TEST_CASE("comments and odd spaces are skipped", "[parser]") {
  CHECK(lexemes_of("a // b\n/* c\n // */\u00A0d\t/**/<=><=\x1A") == "|a|d|<=>|<=|");
  CHECK_THAT(syntax_error("\n  /* domain d {}"), StartsWith("test.rddl:2:3: this comment is never closed"));
}

TEST_CASE("operators bind from <=> to unary minus, and to the left", "[parser]") {
  CHECK(shape_of("a <=> b => c | d ^ e == f + g * -h") ==
        "(<=> a (=> b (| c (^ d (== e (+ f (* g (- h))))))))");
  CHECK(shape_of("-a * b + c < d & e | f => g <=> h") ==
        "(<=> (=> (| (& (< (+ (* (- a) b) c) d) e) f) g) h)");
  CHECK(shape_of("a => b => c") == "(=> (=> a b) c)");
  CHECK(shape_of("a - b + c / d * e") == "(+ (- a b) (* (/ c d) e))");
  CHECK(shape_of("~a == b") == "(== (~ a) b)");
  CHECK(shape_of("[a + b] * (c | d)") == "(* (+ a b) (| c d))");
}

TEST_CASE("aggregations and else reach as far right as they can", "[parser]") {
  CHECK(shape_of("sum_{?o : t}[v] + 1") == "(sum (+ v 1))");
  CHECK(shape_of("2 * sum_{?o : t} v + 1") == "(* 2 (sum (+ v 1)))");
  CHECK(shape_of("(sum_{?o : t} v) + 1") == "(+ (sum v) 1)");
  CHECK(shape_of("~exists_{?o : t} a | b") == "(~ (exists (| a b)))");
  CHECK(shape_of("1 + if (c) then a + b else d <=> e") == "(+ 1 (if c (+ a b) (<=> d e)))");
  CHECK(shape_of("if (a) then if (b) then c else d else e") == "(if a (if b c d) e)");
  CHECK(shape_of("Discrete_{?o : t}(p) == q") == "(== (Discrete p) q)");
}

TEST_CASE("a long run of an associative operator is balanced", "[parser]") {
  CHECK_THAT(shape_of("a" + repeat(" - b", 31)), StartsWith(repeat("(- ", 31) + "a b)"));
  CHECK_THAT(shape_of("a" + repeat(" - b", 32)), StartsWith(repeat("(- ", 5) + "a b) (+ b b))"));
  CHECK_THAT(shape_of("a / c" + repeat(" * b", 40)), StartsWith(repeat("(* ", 40) + "(/ a c)"));
  CHECK_THAT(shape_of("a" + repeat(" => b", 40)), StartsWith(repeat("(=> ", 40) + "a b)"));
}

TEST_CASE("dropping deep brackets keeps the grammar's precedence", "[parser]") {
  const std::vector<std::string> operators = {"<=>", "=>", "|",  "^", "&", "==", "~=", "<",
                                              "<=",  ">",  ">=", "+", "-", "*",  "/"};
  for (const std::string& inner : operators) {
    for (const std::string& outer : operators) {
      CHECK(shape_of(repeat("(", 40) + "(a " + inner + " b) " + outer + " c" + repeat(")", 40)) ==
            "(" + outer + " (" + inner + " a b) c)");
    }
  }
}

TEST_CASE("section keywords are names inside a section", "[parser]") {
  CHECK(shape_of("horizon * discount + reward(domain)") == "(+ (* horizon discount) (reward domain))");
}

TEST_CASE("nesting is read up to its limit and refused beyond", "[parser]") {
  const auto [before, after] = GENERATE(table<std::string, std::string>({{"(", ")"},
                                                                         {"abs[", "]"},
                                                                         {"-", ""},
                                                                         {"-(", ")"},
                                                                         {"if true then 1 else (", ")"},
                                                                         {"", " / 2"},
                                                                         {"if (true) then 1 else ", ""},
                                                                         {"if true then ", " else 1"}}));
  const auto load = [&, before = before, after = after](int depth) {
    return testing::model_of("reward = " + repeat(before, depth) + "1" + repeat(after, depth) + ";");
  };
  CHECK(load(limits::nesting).domain_name() == "d");
  for (const int depth : {limits::nesting + 1, 30 * limits::nesting}) {
    CHECK_THAT(error_from([&] { load(depth); }, Error::Kind::Resource),
               Contains("nested too deeply; the limit is 1000"));
  }
}

TEST_CASE("a file of too many tokens is refused before it is parsed", "[parser]") {
  const std::string text(limits::tokens + 1, ';');
  CHECK_THAT(error_from([&] { testing::model_from(text); }, Error::Kind::Resource),
             Contains("too many names"));
}

TEST_CASE("a syntax error shows its line with a caret", "[parser]") {
  CHECK(syntax_error("domain d {\n\treward = /* \u00E9 */ 1 + then;\n}") ==
        "test.rddl:2:23: expected an expression, found 'then'\n"
        "  \treward = /* \u00E9 */ 1 + then;\n"
        "  \t                     ^~~~");
  CHECK(syntax_error("domain d { reward = " + repeat("1 + ", 5000) + "; }").size() < 300);
}

TEST_CASE("a byte that is not UTF-8 takes one column, and is quoted as valid UTF-8", "[parser]") {
  CHECK(syntax_error("domain d { /* 5\xB0 */ reward = caf\xE9; }") ==
        "test.rddl:1:33: unexpected character; outside comments RDDL is ASCII\n"
        "  domain d { /* 5\uFFFD */ reward = caf\uFFFD; }\n"
        "                                  ^");
}

TEST_CASE("each wrong statement is reported once", "[parser]") {
  const std::string report = syntax_error("domain d { cpfs {\n"
                                          "a' = (1 + 2;\n"
                                          "b' = switch (m) { case @x 1 };\n"
                                          "c' = if (a) then 1;\n"
                                          "d' = 1\n"
                                          "};\n"
                                          "termination { a = 1; };\n"
                                          "state-invariant { a; };\n"
                                          "}");
  CHECK_THAT(report, StartsWith("test.rddl:2:12: expected ')', found ';'"));
  CHECK_THAT(report, Contains("test.rddl:3:27: expected ':', found '1'"));
  CHECK_THAT(report, Contains("test.rddl:4:19: expected 'else', found ';'"));
  CHECK_THAT(report, Contains("test.rddl:5:7: expected ';', found '}'"));
  CHECK_THAT(report, Contains("test.rddl:7:17: expected ';', found '='; equality is written '=='"));
  CHECK_THAT(report,
             Contains("test.rddl:8:1: unknown section 'state-invariant'; did you mean 'state-invariants'?"));
  CHECK(std::ranges::count(report, '^') == 6);
}

TEST_CASE("typos and unsupported constructs are named", "[parser]") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"domain d { reward = a != b; }", "'~=' for '!='"},
      {"domain d { reward = a && b; }", "'^' for '&&'"},
      {"# note\ndomain d {}", "a comment starts with '//'"},
      {"domain d { reward = 1,5; }", "with no comma"},
      {"domain d { reward = sum{?x : t} 1; }", "like sum_{?x : type}"},
      {"domain d { cpfs { f'(a) = 1; }; }", "the head of a CPF takes variables"},
      {"domain d { reward = 1", "1:22: expected ';', found the end of the file"},
      {"domain d { horizon = 1; }", "'horizon' does not belong in the domain block"},
      {"domain d { reward = 1; reward = 2; }", "'reward' is given twice"},
      {"domian d {}", "did you mean 'domain'?"},
      {"PK\x03\x04", "is this a text file?"},
      {"// nothing", "there is no RDDL block"},
      {"domain d { reward = $f[?x](y); }", "calls into Python ('$f') are not supported"},
      {"policy p { cpfs { a = 1; }; }", "policy blocks are not supported"},
      {"domain d { types { p : <@x : real, @y : real>; }; }", "vector types are not supported"},
      {"domain d { types { p : [t]<? : real>; }; }", "vector types are not supported"},
      {"domain d { reward = p.@x; }", "vector types are not supported"},
  }));
  CHECK_THAT(syntax_error(text), Contains(message));
}

TEST_CASE("a flood of errors is cut short", "[parser]") {
  const std::string report = syntax_error("domain d { cpfs {" + repeat("a = ;\n", 500) + "}; }");
  CHECK(std::ranges::count(report, '^') == 20);
  CHECK_THAT(report, Catch::EndsWith("stopped after 20 errors"));
}

TEST_CASE("only the operator loops of the grammar are not LL(1)", "[parser]") {
  std::ifstream file(testing::build_file("generated/grammar/RddlParser.cpp"));
  std::set<std::string> predicting;
  std::string rule;
  for (std::string line; std::getline(file, line);) {
    if (line.find("Context* RddlParser::") != std::string::npos) {
      rule = line.substr(line.rfind("::") + 2);
    } else if (line.find("adaptivePredict") != std::string::npos) {
      predicting.insert(rule.substr(0, rule.find('(')));
    }
  }
  CHECK(predicting == std::set<std::string>{"expression", "implication", "disjunction", "conjunction",
                                            "comparison", "sum", "product"});
}

} // namespace
} // namespace gradplan
