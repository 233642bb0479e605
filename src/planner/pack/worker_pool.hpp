#pragma once

#include "planner/pack/device_set.hpp"
#include "planner/search/setup.hpp"

namespace gradplan {

/// One member's place in a pack.
class Slot {
public:
  virtual ~Slot() = default;

  /// Waits until there is memory for so much more, and gives the member its device. With infinity it waits
  /// until it is alone.
  virtual void admit(double bytes) = 0;
  /// Gives both back, once the member's agents are gone.
  virtual void leave() = 0;
  /// The same options for the member's one device.
  [[nodiscard]] virtual PlanOptions localize(PlanOptions options) const = 0;
  /// Opens that device, and has a clock that stands still while the member waits for the others. `execution`
  /// is that of the whole pack.
  [[nodiscard]] virtual PlannerContext context(const PlannerContext& pack,
                                               const Execution& execution) const = 0;
  /// Which of the set's back ends it is.
  [[nodiscard]] virtual std::size_t backend() const = 0;
};

/// Says whether more members should be begun.
using MemberWork = std::function<bool(std::size_t index, Slot& slot)>;

/// Runs the members in the order of their numbers, each on a thread and as many at once as the device set has
/// slots. After a member has thrown no more are begun, and the exception of the lowest number is thrown
/// again. A GPU's launches are packed if `packs`.
void run_members(const DeviceSet& devices, std::size_t members, bool packs, const MemberWork& work);

} // namespace gradplan
