#include "runtime/trace_range.hpp"

#ifdef GRADPLAN_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace gradplan {

TraceRange::TraceRange([[maybe_unused]] const char* name) {
#ifdef GRADPLAN_NVTX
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
