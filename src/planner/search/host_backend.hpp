#pragma once

#include "planner/search/search.hpp"

namespace gradplan {

/// For work that the host directs step by step: the search's own back end, or if that is a GPU, the CPU in
/// its precision.
inline Backend host_backend(const Search& search) {
  const Backend& own = search.evaluator.backend();
  if (own.kind != DeviceKind::Gpu) {
    return own;
  }
  return {DeviceKind::Cpu, open_cpu(search.setup.options.execution.threads), own.f64};
}

} // namespace gradplan
