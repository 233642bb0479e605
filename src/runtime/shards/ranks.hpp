#pragma once

#include <gradplan/planner.hpp>

#include <atomic>
#include <memory>

namespace gradplan {

class Fleet;
class Link;

/// The processes of an MPI job, as far as the library needs to know them. The program that has MPI
/// provides this; the library has none.
class Ranks {
public:
  virtual ~Ranks() = default;

  /// Null unless the process is one of several.
  static inline Ranks* of_process = nullptr;

  /// With this rank's share of its machine's cores.
  [[nodiscard]] virtual int threads(const Execution& execution) const = 0;
  /// The GPU that falls to this rank, of those named or of all.
  [[nodiscard]] virtual int gpu(const Execution& execution) const = 0;

  /// Whether a planner that is made now, on this thread, may have the other ranks.
  [[nodiscard]] virtual bool are_free() const = 0;
  /// Has each of the others open its device and `follow`, and keeps them for as long as the link lives.
  /// Under `DeviceKind::Auto` in the execution, one that has no GPU takes its CPU.
  virtual std::shared_ptr<Link> enlist(DeviceKind kind, const Execution& execution) = 0;

  /// For a follower that plans by itself: what the command line asks for, and whether Ctrl-C has reached it.
  [[nodiscard]] virtual std::pair<LoadOptions, PlanOptions> options() const = 0;
  [[nodiscard]] virtual const std::atomic<bool>& interrupted() const = 0;

  /// Of the planner that has the ranks.
  std::weak_ptr<Fleet> fleet;
};

} // namespace gradplan
