#include "parser/antlr/tree_builder.hpp"

#include "parser/limits.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace gradplan {
namespace {

using syntax::Block;
using syntax::BlockKind;
using syntax::Form;
using syntax::Word;

/// Runs of operators up to this many terms keep their left-to-right order of rounding.
constexpr std::size_t longest_unbalanced_run = 32;

Word word(const antlr4::Token* token) {
  const Lexeme& lexeme = lexeme_of(token);
  return {.text = lexeme.text, .span = lexeme.span};
}

std::optional<Word> optional_word(const antlr4::Token* token) {
  return token == nullptr ? std::nullopt : std::optional(word(token));
}

std::vector<Word> words(const std::vector<antlr4::Token*>& tokens) {
  std::vector<Word> result(tokens.size());
  std::ranges::transform(tokens, result.begin(), word);
  return result;
}

syntax::Literal literal(const antlr4::Token* sign, const antlr4::Token* value) {
  return {.word = word(value), .negative = sign != nullptr && word(sign).text == "-"};
}

/// From the start of `first` to the end of `last`, if that is on the same line.
Span join(const Span& first, const Span& last) {
  Span result = first;
  if (last.line == first.line) {
    result.length = last.column + last.length - first.column;
  }
  return result;
}

/// Nodes are filled in place: temporaries would enlarge the stack frames of this recursion.
class ExpressionBuilder {
public:
  explicit ExpressionBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// `Run` is the context of any rule from `expression` to `product`.
  template <class Run> void build(const Run& run, syntax::Expr& result) {
    if (run.rest.empty()) {
      build(*run.first, result);
      return;
    }
    std::vector<Term> terms(run.rest.size() + 1);
    build(*run.first, terms[0].expr);
    for (std::size_t i = 0; i < run.rest.size(); ++i) {
      terms[i + 1].symbol = word(run.operators[i]);
      build(*run.rest[i], terms[i + 1].expr);
    }
    if (terms.size() > longest_unbalanced_run &&
        std::all_of(terms.begin() + 1, terms.end(), is_associative)) {
      balance(terms);
    } else {
      fold_left(terms);
    }
    result = std::move(terms[0].expr);
  }

  void build(const RddlParser::OperandContext& context, syntax::Expr& result) {
    if (context.body != nullptr) {
      atom(*context.body, result);
      return;
    }
    start(result, Form::Unary, context.start);
    if (context.binders != nullptr) {
      result.form = Form::Aggregation;
      for (const auto* binder : context.binders->items) {
        result.binders.push_back({.variable = word(binder->variable), .type = word(binder->type)});
      }
    } else if (context.branch != nullptr) {
      result.form = Form::If;
      build(*context.branch->test, result.operands.emplace_back());
      build(*context.branch->consequent, result.operands.emplace_back());
    }
    if (context.tight != nullptr) {
      build(*context.tight, result.operands.emplace_back());
    } else if (context.weight != nullptr) {
      build(*context.weight, result.operands.emplace_back());
    } else {
      build(*context.loose, result.operands.emplace_back());
    }
    result.span = join(result.span, result.operands.back().span);
    measure(result);
  }

private:
  /// An operand of a run, with the operator before it. The first has none.
  struct Term {
    Word symbol;
    syntax::Expr expr;
  };

  static bool is_associative(const Term& term) {
    return std::string_view("+-*^&|").find(term.symbol.text) != std::string_view::npos;
  }

  /// Leaves the tree of the run in its first term.
  void fold_left(std::span<Term> terms) {
    for (Term& term : terms.subspan(1)) {
      apply(term.symbol, terms[0].expr, term.expr);
    }
  }

  /// Likewise, but pairwise, so that a sum of thousands of terms stays shallow. Signs are relative to
  /// the first term's: `.. - a + b` becomes `.. - (a - b)`.
  void balance(std::span<Term> terms) {
    if (const std::size_t half = terms.size() / 2; half > 0) {
      balance(terms.first(half));
      balance(terms.subspan(half));
      Word symbol = terms[half].symbol;
      if (terms[0].symbol.text == "-") {
        symbol.text = symbol.text == "-" ? "+" : "-";
      }
      apply(symbol, terms[0].expr, terms[half].expr);
    }
  }

  /// Replaces `left` with `left symbol right`.
  void apply(const Word& symbol, syntax::Expr& left, syntax::Expr& right) {
    syntax::Expr result;
    result.form = Form::Binary;
    result.word = symbol;
    result.span = join(left.span, right.span);
    result.operands.reserve(2);
    result.operands.push_back(std::move(left));
    result.operands.push_back(std::move(right));
    measure(result);
    left = std::move(result);
  }

  /// Sets the height of a node whose operands are complete, and refuses one that is too deep.
  void measure(syntax::Expr& expr) const {
    for (const std::vector<syntax::Expr>* children : {&expr.operands, &expr.indices}) {
      for (const syntax::Expr& child : *children) {
        expr.height = std::max(expr.height, child.height + 1);
      }
    }
    if (expr.height > limits::nesting) {
      refuse_nesting(expr.span, diagnostics_);
    }
  }

  static void start(syntax::Expr& result, Form form, const antlr4::Token* token) {
    result.form = form;
    result.word = word(token);
    result.span = result.word.span;
  }

  static Form leaf_form(const antlr4::Token* token) {
    switch (token->getType()) {
    case RddlParser::NUMBER: return Form::Number;
    case RddlParser::VARIABLE: return Form::Variable;
    case RddlParser::OBJECT: return Form::Object;
    default: return word(token).text == "_" ? Form::Placeholder : Form::Name;
    }
  }

  void atom(const RddlParser::AtomContext& context, syntax::Expr& result) {
    if (context.inner != nullptr) {
      build(*context.inner, result);
      result.bracketed = true;
    } else {
      start(result, leaf_form(context.start), context.start);
      if (context.subject != nullptr) {
        switch_cases(context, result);
      } else {
        application(context, result);
      }
      measure(result);
    }
    result.span = join(lexeme_of(context.start).span, lexeme_of(context.stop).span);
  }

  void switch_cases(const RddlParser::AtomContext& context, syntax::Expr& result) {
    result.form = Form::Switch;
    build(*context.subject, result.operands.emplace_back());
    for (const auto* item : context.cases) {
      syntax::Expr& labelled = result.operands.emplace_back();
      start(labelled, Form::Labelled, item->label);
      start(labelled.operands.emplace_back(), leaf_form(item->label), item->label);
      build(*item->value, labelled.operands.emplace_back());
      measure(labelled);
    }
  }

  void application(const RddlParser::AtomContext& context, syntax::Expr& result) {
    if (context.square != nullptr) {
      const bool indexed = context.matrix != nullptr || context.round != nullptr;
      result.form = indexed ? Form::Indexed : Form::Function;
      arguments(*context.square, indexed ? result.indices : result.operands);
    }
    if (context.matrix != nullptr) {
      build(*context.matrix, result.operands.emplace_back());
    }
    if (context.round != nullptr) {
      arguments(*context.round, result.operands);
    }
    if (context.defaultOf != nullptr) {
      result.form = Form::DefaultOf;
    }
  }

  void arguments(const RddlParser::ArgumentListContext& context, std::vector<syntax::Expr>& results) {
    for (const auto* item : context.items) {
      syntax::Expr& result = results.emplace_back();
      if (item->second == nullptr) {
        build(*item->first, result);
        continue;
      }
      start(result, Form::Labelled, item->start);
      build(*item->first, result.operands.emplace_back());
      build(*item->second, result.operands.emplace_back());
      measure(result);
    }
  }

  Diagnostics& diagnostics_;
};

class BlockBuilder {
public:
  explicit BlockBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  Block build(const RddlParser::BlockContext& context) {
    const std::string_view kind = word(context.kind).text;
    block_.name = word(context.name);
    if (kind != "domain") {
      block_.kind = kind == "instance" ? BlockKind::Instance : BlockKind::NonFluents;
    }
    for (const auto* section : context.sections) {
      const Word keyword = word(section->start);
      const bool placed = block_.kind == BlockKind::Domain ? domain_section(keyword, *section)
                                                           : problem_section(keyword, *section);
      if (!placed) {
        diagnostics_.error(keyword.span, ticked(keyword.text) + " does not belong in the " +
                                             std::string(kind) + " block " + ticked(block_.name.text));
      }
    }
    return std::move(block_);
  }

private:
  bool domain_section(const Word& keyword, const RddlParser::SectionContext& section) {
    if (keyword.text == "types") {
      add_types(section, block_.types);
    } else if (keyword.text == "pvariables") {
      add_declarations(section);
    } else if (keyword.text == "cpfs" || keyword.text == "cdfs") {
      for (const auto* cpf : section.cpfs) {
        block_.cpfs.push_back(
            {.name = word(cpf->name), .parameters = words(cpf->parameters), .body = expression(*cpf->body)});
      }
    } else if (keyword.text == "reward") {
      set_once(block_.reward, keyword, expression(*section.value));
    } else if (std::vector<syntax::Expr>* list = condition_list(keyword.text)) {
      for (const auto* condition : section.conditions) {
        list->push_back(expression(*condition->body));
      }
    } else {
      return keyword.text == "requirements";
    }
    return true;
  }

  bool problem_section(const Word& keyword, const RddlParser::SectionContext& section) {
    if (keyword.text == "domain") {
      set_once(block_.domain_name, keyword, word(section.reference));
    } else if (keyword.text == "objects") {
      add_types(section, block_.objects);
    } else if (keyword.text == "non-fluents" && section.reference == nullptr) {
      add_assignments(section, block_.non_fluents);
    } else {
      return block_.kind == BlockKind::Instance && instance_section(keyword, section);
    }
    return true;
  }

  bool instance_section(const Word& keyword, const RddlParser::SectionContext& section) {
    if (keyword.text == "non-fluents") {
      set_once(block_.non_fluents_name, keyword, word(section.reference));
    } else if (keyword.text == "init-state") {
      add_assignments(section, block_.initial_state);
    } else if (keyword.text == "horizon") {
      set_once(block_.horizon, keyword, expression(*section.value));
    } else if (keyword.text == "discount") {
      set_once(block_.discount, keyword, expression(*section.value));
    } else if (keyword.text == "max-nondef-actions") {
      set_once(block_.max_nondef_actions, keyword, expression(*section.value));
    } else {
      return false;
    }
    return true;
  }

  std::vector<syntax::Expr>* condition_list(std::string_view keyword) {
    if (keyword == "action-preconditions") {
      return &block_.preconditions;
    }
    if (keyword == "state-invariants") {
      return &block_.invariants;
    }
    if (keyword == "state-action-constraints") {
      return &block_.state_action_constraints;
    }
    return keyword == "termination" ? &block_.terminations : nullptr;
  }

  template <class Value> void set_once(std::optional<Value>& slot, const Word& keyword, Value value) {
    if (slot) {
      diagnostics_.error(keyword.span, ticked(keyword.text) + " is given twice");
    }
    slot = std::move(value);
  }

  syntax::Expr expression(const RddlParser::ExpressionContext& context) {
    syntax::Expr result;
    ExpressionBuilder(diagnostics_).build(context, result);
    return result;
  }

  static void add_types(const RddlParser::SectionContext& section,
                        std::vector<syntax::TypeDefinition>& types) {
    for (const auto* item : section.types) {
      types.push_back({.name = word(item->name), .base = optional_word(item->base), .members = {}});
      for (const auto* member : item->members) {
        types.back().members.push_back({.first = word(member->first), .last = optional_word(member->last)});
      }
    }
  }

  void add_declarations(const RddlParser::SectionContext& section) {
    for (const auto* item : section.declarations) {
      syntax::Declaration& declaration = block_.declarations.emplace_back();
      declaration.name = word(item->name);
      declaration.parameters = words(item->parameters);
      declaration.role = word(item->role);
      declaration.range = word(item->range);
      for (const auto* property : item->properties) {
        const Word key = word(property->key);
        if (key.text == "default") {
          set_once(declaration.default_value, key, literal(property->sign, property->value));
        } else if (key.text == "level") {
          declaration.level = literal(property->sign, property->value);
        } else {
          diagnostics_.error(key.span, "expected 'default' or 'level', found " + ticked(key.text));
        }
      }
    }
  }

  void add_assignments(const RddlParser::SectionContext& section, std::vector<syntax::Assignment>& list) {
    for (const auto* item : section.assignments) {
      const Word name = word(item->name);
      syntax::Literal value{
          .word = {.text = item->negation != nullptr ? "false" : "true", .span = name.span}};
      if (item->value != nullptr) {
        value = literal(item->sign, item->value);
        if (item->negation != nullptr) {
          diagnostics_.error(word(item->negation).span, "an assignment has either '~' or a value, not both");
        }
      }
      list.push_back({.name = name, .objects = words(item->objects), .value = value});
    }
  }

  Diagnostics& diagnostics_;
  Block block_;
};

} // namespace

std::vector<Block> build_blocks(const RddlParser::DocumentContext& document, Diagnostics& diagnostics) {
  std::vector<Block> blocks;
  blocks.reserve(document.blocks.size());
  for (const auto* block : document.blocks) {
    blocks.push_back(BlockBuilder(diagnostics).build(*block));
  }
  return blocks;
}

void refuse_nesting(const Span& span, const Diagnostics& diagnostics) {
  diagnostics.exceed(span, "this expression is nested too deeply", limits::nesting);
}

} // namespace gradplan
