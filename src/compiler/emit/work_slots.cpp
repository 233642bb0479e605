#include "compiler/emit/work_slots.hpp"

#include <algorithm>
#include <map>

namespace gradplan {

SlotAssignment assign_slots(const std::vector<Lifetime>& values) {
  SlotAssignment result;
  std::map<int, Lifetime> live_by_offset;
  for (const Lifetime& value : values) {
    std::erase_if(live_by_offset,
                  [&](const auto& other) { return other.second.last_period < value.first_period; });
    int offset = 0;
    for (auto other = live_by_offset.begin();
         other != live_by_offset.end() && other->first < offset + value.size; ++other) {
      offset = other->first + other->second.size;
    }
    live_by_offset[offset] = value;
    result.offsets.push_back(offset);
    result.slots = std::max(result.slots, offset + value.size);
  }
  return result;
}

} // namespace gradplan
