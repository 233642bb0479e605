#include "core/trace_range.hpp"

#ifdef GRADPLAN_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace gradplan {

TraceRange::TraceRange([[maybe_unused]] const char* name) {
#ifdef GRADPLAN_NVTX
  // NVTX would set itself up on first use, by writes that race with other threads.
  [[maybe_unused]] static const bool is_set_up = [] {
    nvtxInitialize(nullptr);
    return true;
  }();
  nvtxRangePushA(name);
#endif
}

// NOLINTNEXTLINE(modernize-use-equals-default): empty only without NVTX.
TraceRange::~TraceRange() {
#ifdef GRADPLAN_NVTX
  nvtxRangePop();
#endif
}

} // namespace gradplan
