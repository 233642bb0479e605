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
  return {DeviceKind::Cpu, search.context.open_host(DeviceKind::Cpu, search.setup.options.execution).device,
          own.f64};
}

} // namespace gradplan
