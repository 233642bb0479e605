#include "compiler/model/problem.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

using syntax::Block;
using syntax::BlockKind;
using Blocks = std::vector<const Block*>;

Blocks of_kind(std::span<const Block> blocks, BlockKind kind) {
  Blocks result;
  for (const Block& block : blocks) {
    if (block.kind == kind) {
      result.push_back(&block);
    }
  }
  return result;
}

std::string list_names(const Blocks& blocks) {
  constexpr std::size_t most_shown = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(blocks.size(), most_shown); ++i) {
    text += (i > 0 ? ", " : "") + ticked(blocks[i]->name.text);
  }
  return blocks.size() > most_shown ? text + ", ..." : text;
}

const Block* find_named(const Blocks& blocks, std::string_view name, Diagnostics& diagnostics) {
  const Block* found = nullptr;
  for (const Block* block : blocks) {
    if (block->name.text != name) {
      continue;
    }
    if (found != nullptr) {
      diagnostics.warn(block->name.span, "a second block is called " + ticked(name) + "; using this one");
    }
    found = block;
  }
  return found;
}

/// Published files misname their blocks, so the only candidate is taken whatever it is called.
const Block* follow(const syntax::Word& reference, const Blocks& blocks, const std::string& kind,
                    Diagnostics& diagnostics) {
  if (const Block* found = find_named(blocks, reference.text, diagnostics)) {
    return found;
  }
  const std::string missing = "there is no " + kind + " block called " + ticked(reference.text);
  if (blocks.empty()) {
    diagnostics.fail(reference.span, missing + "; give the file that holds it too");
  }
  if (blocks.size() > 1) {
    diagnostics.fail(reference.span, missing + ", only " + list_names(blocks));
  }
  diagnostics.warn(reference.span, missing + "; using " + list_names(blocks));
  return blocks[0];
}

const Block* select_instance(std::span<const Block> blocks, const std::string& name,
                             Diagnostics& diagnostics) {
  const Blocks instances = of_kind(blocks, BlockKind::Instance);
  if (blocks.empty()) {
    diagnostics.fail({.source = 0, .line = 1, .column = 1, .length = 1},
                     "there is no RDDL block in this file");
  }
  if (instances.empty()) {
    diagnostics.fail(blocks[0].name.span, "there is no instance block; give the instance's file too");
  }
  if (!name.empty()) {
    if (const Block* found = find_named(instances, name, diagnostics)) {
      return found;
    }
    throw Error(Error::Kind::Usage,
                "there is no instance " + ticked(name) + ", only " + list_names(instances));
  }
  if (instances.size() > 1) {
    diagnostics.warn(instances.back()->name.span,
                     "using the last of " + counted(instances.size(), "instance") + " (" +
                         list_names(instances) + "); choose another with --instance");
  }
  return instances.back();
}

const Block* select_domain(const Blocks& domains, const Block& instance, Diagnostics& diagnostics) {
  if (instance.domain_name) {
    return follow(*instance.domain_name, domains, "domain", diagnostics);
  }
  if (domains.size() != 1) {
    diagnostics.fail(instance.name.span, "the instance does not say which domain it belongs to");
  }
  return domains[0];
}

const Block* select_non_fluents(std::span<const Block> blocks, const Block& instance,
                                Diagnostics& diagnostics) {
  const Blocks candidates = of_kind(blocks, BlockKind::NonFluents);
  if (instance.non_fluents_name) {
    return follow(*instance.non_fluents_name, candidates, "non-fluents", diagnostics);
  }
  if (candidates.empty() || of_kind(blocks, BlockKind::Instance).size() > 1) {
    return nullptr;
  }
  if (candidates.size() > 1) {
    diagnostics.fail(instance.name.span,
                     "the instance does not say which non-fluents block it uses: " + list_names(candidates));
  }
  diagnostics.warn(instance.name.span,
                   "the instance names no non-fluents block; using " + list_names(candidates));
  return candidates[0];
}

} // namespace

Problem select_problem(std::span<const Block> blocks, const std::string& name, Diagnostics& diagnostics) {
  Problem problem;
  Diagnostics::attempt([&] {
    problem.instance = select_instance(blocks, name, diagnostics);
    problem.domain = select_domain(of_kind(blocks, BlockKind::Domain), *problem.instance, diagnostics);
    if (const Block* non_fluents = select_non_fluents(blocks, *problem.instance, diagnostics)) {
      problem.data.push_back(non_fluents);
    }
    problem.data.push_back(problem.instance);
  });
  diagnostics.throw_errors();
  return problem;
}

} // namespace gradplan
