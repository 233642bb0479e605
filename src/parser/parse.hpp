#pragma once

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

#include <string_view>
#include <vector>

namespace gradplan {

/// The blocks of decoded RDDL text, which they point into. After a syntax error there are none, and
/// `diagnostics` holds the errors. `source` is the text's number in spans.
std::vector<syntax::Block> parse_blocks(std::string_view text, int source, Diagnostics& diagnostics);

} // namespace gradplan
