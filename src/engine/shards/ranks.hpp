#pragma once

#include "engine/shards/link.hpp"
#include "runtime/backend.hpp"

#include <gradplan/planner.hpp>

#include <atomic>

namespace gradplan {

/// The processes of an MPI job, as far as the library needs to know them. The program that has MPI
/// provides this, as `Execution::ranks`; the library has none.
class Ranks {
public:
  virtual ~Ranks() = default;

  /// With this rank's share of its machine's cores.
  [[nodiscard]] virtual int threads(const Execution& execution) const = 0;
  /// The GPU that falls to this rank, of those named or of all.
  [[nodiscard]] virtual int gpu(const Execution& execution) const = 0;

  /// Whether a planner that is made now, on this thread, may have the other ranks.
  [[nodiscard]] virtual bool are_free() const = 0;
  /// Has each of the others open its device and `follow`, and keeps them for as long as the link lives.
  /// Under `DeviceKind::Auto` in the execution, one that has no GPU takes its CPU.
  virtual std::shared_ptr<Link> connect(DeviceKind kind, const Execution& execution) = 0;

  /// For a follower that plans by itself: what the command line asks for, and whether Ctrl-C has reached it.
  [[nodiscard]] virtual std::pair<LoadOptions, PlanOptions> options() = 0;
  [[nodiscard]] virtual const std::atomic<bool>& interrupted() const = 0;
};

/// As `Backend::open`, but a rank opens only its own share of its machine.
inline Backend open_backend(DeviceKind kind, const Execution& execution) {
  if (execution.ranks == nullptr) {
    return Backend::open(kind, execution);
  }
  Execution own = kind == DeviceKind::Gpu ? on_gpu(execution, execution.ranks->gpu(execution)) : execution;
  own.threads = execution.ranks->threads(execution);
  Backend backend = Backend::open(kind, own);
  backend.visible_gpus = std::min(backend.visible_gpus, 1);
  return backend;
}

} // namespace gradplan
