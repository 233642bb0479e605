#pragma once

#include "planner/pack/site.hpp"

namespace gradplan {

/// One member's place in a pack.
class Seat {
public:
  virtual ~Seat() = default;

  /// Waits until there is memory for so much more, and gives the member its device. With infinity it waits
  /// until it is alone.
  virtual void admit(double bytes) = 0;
  /// Gives both back, once the member's agents are gone.
  virtual void leave() = 0;
  /// The same options for the member's one device.
  [[nodiscard]] virtual PlanOptions localize(PlanOptions options) const = 0;
  /// Opens that device.
  [[nodiscard]] virtual const OpenBackend& opener() const = 0;
  /// Which of the site's back ends it is.
  [[nodiscard]] virtual std::size_t backend() const = 0;
};

/// Says whether more members should be begun.
using MemberWork = std::function<bool(std::size_t index, Seat& seat)>;

/// Runs the members in the order of their numbers, each on a thread and as many at once as the site has
/// seats. After a member has thrown no more are begun, and the exception of the lowest number is thrown
/// again. A GPU's launches are packed if `packs`.
void run_members(const Site& site, std::size_t members, bool packs, const MemberWork& work);

} // namespace gradplan
