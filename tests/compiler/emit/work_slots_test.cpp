#include "compiler/emit/work_slots.hpp"

#include "core/random.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {

TEST_CASE("A value takes the slots of one whose last period has ended", "[emit]") {
  const SlotAssignment chain = assign_slots({{10, 0, 1}, {4, 1, 2}, {6, 2, 3}, {5, 2, 2}});
  CHECK(chain.offsets == std::vector{0, 10, 0, 14});
  CHECK(chain.slots == 19);
}

TEST_CASE("Values that share a period share no slot", "[emit]") {
  Random random(GENERATE(1, 2, 3));
  std::vector<Lifetime> values;
  int apart = 0;
  for (int period = 0; values.size() < 40; period += random.below(2)) {
    values.push_back({1 + random.below(20), period, period + random.below(5)});
    apart += values.back().size;
  }
  const auto [offsets, slots] = assign_slots(values);
  CHECK(slots < apart / 2);
  for (std::size_t late = 0; late < values.size(); ++late) {
    CHECK(offsets[late] + values[late].size <= slots);
    for (std::size_t early = 0; early < late; ++early) {
      CHECK((values[early].last_period < values[late].first_period ||
             offsets[early] + values[early].size <= offsets[late] ||
             offsets[late] + values[late].size <= offsets[early]));
    }
  }
}

} // namespace gradplan::testing
