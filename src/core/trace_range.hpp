#pragma once

namespace gradplan {

/// Marks a scope on Nsight's timeline. It does nothing in a build without the toolkit's NVTX header.
class TraceRange {
public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

} // namespace gradplan
