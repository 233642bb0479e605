#pragma once

#include <vector>

namespace gradplan {

/// When a value needs its slots. A period ends once every worker is done with its stages.
struct Lifetime {
  int size = 0;
  int first_period = 0;
  int last_period = 0;
};

struct SlotAssignment {
  std::vector<int> offsets;
  int slots = 0;
};

/// Values whose periods do not overlap share slots, so that a step's memory stays in the nearest cache. They
/// come in the order of their first periods.
SlotAssignment assign_slots(const std::vector<Lifetime>& values);

} // namespace gradplan
