#pragma once

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

#include <span>
#include <string>
#include <vector>

namespace gradplan {

/// The blocks that together make one problem.
struct Problem {
  const syntax::Block* domain = nullptr;
  const syntax::Block* instance = nullptr;
  /// Those that list objects and set non-fluents: the non-fluents block, if any, then the instance.
  std::vector<const syntax::Block*> data;
};

/// Takes the instance called `name`, or the last one if `name` is empty, and the blocks it refers to.
/// Throws if there is no such problem.
Problem select_problem(std::span<const syntax::Block> blocks, const std::string& name,
                       Diagnostics& diagnostics);

} // namespace gradplan
