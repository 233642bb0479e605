#pragma once

#include "parser/antlr/lexeme_stream.hpp"
#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"

#include <vector>

namespace gradplan {

/// Our syntax tree for a document that ANTLR read without error.
std::vector<syntax::Block> build_blocks(const RddlParser::DocumentContext& document,
                                        Diagnostics& diagnostics);

[[noreturn]] void refuse_nesting(const Span& span, const Diagnostics& diagnostics);

} // namespace gradplan
