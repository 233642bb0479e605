#include "compiler/model/check.hpp"

#include "compiler/model/declarations.hpp"
#include "compiler/model/dense_terms.hpp"
#include "compiler/model/dependencies.hpp"
#include "compiler/model/expression_checker.hpp"
#include "compiler/model/instance.hpp"
#include "parser/aggregation_reach.hpp"
#include "parser/decode.hpp"
#include "parser/lexer.hpp"
#include "parser/limits.hpp"
#include "parser/parse.hpp"
#include "parser/syntax_errors.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <iterator>

namespace gradplan {
namespace {

bool takes_cpf(const Fluent& fluent) {
  return fluent.role != Role::NonFluent && fluent.role != Role::Action;
}

class ProblemChecker {
public:
  ProblemChecker(const Problem& problem, CheckedModel& model, Diagnostics& diagnostics)
      : problem_(problem), domain_(*problem.domain), model_(model), diagnostics_(diagnostics),
        symbols_(model, diagnostics), expressions_(symbols_, model, diagnostics) {}

  /// Each stage reports all that it finds. The next would only report the consequences.
  void run() {
    model_.domain_name = domain_.name.text;
    model_.instance_name = problem_.instance->name.text;
    declare_types(problem_, symbols_, model_, diagnostics_);
    diagnostics_.throw_errors();
    declare_fluents(domain_, symbols_, model_, diagnostics_);
    diagnostics_.throw_errors();
    find_misplaced_sections();
    diagnostics_.throw_errors();

    check_cpfs();
    check_reward();
    model_.preconditions = check_conditions(domain_.preconditions);
    model_.invariants = check_conditions(domain_.invariants);
    model_.terminations = check_conditions(domain_.terminations);
    if (const syntax::Expr* condition = horizon_condition(*problem_.instance)) {
      std::ranges::copy(check_conditions({condition, 1}), std::back_inserter(model_.terminations));
    }
    const std::vector<ExprId> state_action_constraints = check_conditions(domain_.state_action_constraints);
    apply_instance(problem_, symbols_, model_, diagnostics_);
    diagnostics_.throw_errors();

    order_cpfs(model_, diagnostics_);
    place_conditions(model_, state_action_constraints, diagnostics_);
    diagnostics_.throw_errors();
    limit_dense_terms(model_, diagnostics_);
  }

private:
  /// Inside a section, `reward = ..;` or `horizon = ..;` parses as a CPF or an assignment.
  void find_misplaced_sections() {
    const auto check = [&](const syntax::Word& name, const char* section) {
      if (std::ranges::count(section_keywords(), name.text) > 0 && !symbols_.find_fluent(name.text)) {
        diagnostics_.error(name.span, misplaced_section(name.text, ticked(section)));
      }
    };
    for (const syntax::Cpf& cpf : domain_.cpfs) {
      check(cpf.name, "cpfs");
    }
    for (const syntax::Block* block : problem_.data) {
      for (const syntax::Assignment& assignment : block->non_fluents) {
        check(assignment.name, "non-fluents");
      }
      for (const syntax::Assignment& assignment : block->initial_state) {
        check(assignment.name, "init-state");
      }
    }
  }

  void check_cpfs() {
    std::vector<bool> defined(model_.fluents.size());
    bool all_named = true;
    for (const syntax::Cpf& cpf : domain_.cpfs) {
      FluentId fluent = -1;
      Diagnostics::attempt([&] {
        syntax::Word name = cpf.name;
        name.text.remove_suffix(name.text.ends_with('\'') ? 1 : 0);
        fluent = symbols_.fluent(name);
        if (defined[fluent]) {
          diagnostics_.fail(name.span, ticked(name.text) + " already has a CPF");
        }
        defined[fluent] = true;
        check_head(cpf.name, model_.fluents[fluent]);
        model_.cpfs.push_back(expressions_.check_cpf(cpf, fluent));
      });
      all_named = all_named && fluent >= 0;
    }
    // A misspelt head is one mistake, not also a missing CPF.
    for (std::size_t i = 0; all_named && i < defined.size(); ++i) {
      if (!defined[i] && takes_cpf(model_.fluents[i])) {
        diagnostics_.error(model_.fluents[i].span, ticked(model_.fluents[i].name) + " has no CPF");
      }
    }
  }

  void check_head(const syntax::Word& head, const Fluent& fluent) {
    const std::string name = ticked(fluent.name);
    if (!takes_cpf(fluent)) {
      diagnostics_.fail(head.span, name +
                                       (fluent.role == Role::Action ? " is an action" : " is a non-fluent") +
                                       ", so it takes no CPF");
    }
    if (fluent.role == Role::State && !head.text.ends_with('\'')) {
      diagnostics_.fail(head.span,
                        name + " is a state fluent, so its CPF defines " + fluent.name + "', with a prime");
    }
    if (fluent.role != Role::State && head.text.ends_with('\'')) {
      diagnostics_.fail(head.span, name + " is not a state fluent, so it takes no prime");
    }
  }

  void check_reward() {
    Diagnostics::attempt([&] {
      if (!domain_.reward) {
        diagnostics_.fail(domain_.name.span, "the domain has no reward; add a line like 'reward = 0;'");
      }
      model_.reward = expressions_.check_closed(*domain_.reward, real_type, "the reward");
    });
  }

  std::vector<ExprId> check_conditions(std::span<const syntax::Expr> conditions) {
    std::vector<ExprId> checked;
    for (const syntax::Expr& condition : conditions) {
      Diagnostics::attempt(
          [&] { checked.push_back(expressions_.check_closed(condition, bool_type, "a condition")); });
    }
    return checked;
  }

  const Problem& problem_;
  const syntax::Block& domain_;
  CheckedModel& model_;
  Diagnostics& diagnostics_;
  Symbols symbols_;
  ExpressionChecker expressions_;
};

} // namespace

void limit_file_size(const std::string& name, std::size_t bytes) {
  if (bytes > limits::file_bytes) {
    throw Error(Error::Kind::Resource, name + ":1:1: the file is too large; the limit is " +
                                           std::to_string(limits::file_bytes >> 20) + " MiB");
  }
}

CheckedModel check_sources(const std::vector<Source>& sources, const LoadOptions& options) {
  if (sources.empty()) {
    throw Error(Error::Kind::Usage, "no RDDL file was given");
  }
  CheckedModel model;
  for (const Source& source : sources) {
    limit_file_size(source.name, source.text.size());
    model.sources.push_back({.name = source.name, .text = decode(source.text)});
  }
  Diagnostics diagnostics(model.sources);
  std::vector<syntax::Block> blocks;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    std::ranges::move(parse_blocks(model.sources[i].text, static_cast<int>(i), diagnostics),
                      std::back_inserter(blocks));
  }
  diagnostics.throw_errors();

  const Problem problem = select_problem(blocks, options.instance, diagnostics);
  for (syntax::Block& block : blocks) {
    if (&block == problem.domain || &block == problem.instance) {
      settle_aggregation_reach(block, diagnostics);
    }
  }
  ProblemChecker(problem, model, diagnostics).run();
  model.warnings = diagnostics.take_warnings();
  return model;
}

} // namespace gradplan
