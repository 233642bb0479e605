#pragma once

#include <gradplan/simulator.hpp>

#include <string>
#include <vector>

namespace gradplan::testing {

/// What expressions may read. Operands are state fluents, so that nothing is folded before it is compiled.
struct Context {
  std::string types;
  std::string fluents;
  std::string cpfs;
  std::string instance;
};

/// Samples each expression, all in one model and so with one kernel.
std::vector<Moments> sample_expressions(const Execution& execution, const Context& context,
                                        const std::vector<std::string>& expressions, int samples = 1);

Execution on(DeviceKind device, Precision precision = Precision::F32);

} // namespace gradplan::testing
