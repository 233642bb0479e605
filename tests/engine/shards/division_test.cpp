#include "engine/shards/division.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
namespace {

using Counts = std::vector<int>;

/// What each device gets of whatever is divided, after checking that the parts follow each other.
Counts counts(int plans, int samples, const std::vector<double>& speeds, bool by_samples) {
  const Division division = divide_batch(plans, samples, true, speeds);
  REQUIRE(division.by_samples == by_samples);
  Counts result;
  int next = 0;
  for (const Shard& shard : division.shards) {
    CHECK((by_samples ? shard.first_sample : shard.first_member) == next);
    CHECK((by_samples ? shard.members == plans : shard.samples == samples));
    next += result.emplace_back(by_samples ? shard.samples : shard.members);
  }
  CHECK(next == (by_samples ? samples : plans));
  return result;
}

} // namespace

TEST_CASE("Plans are shared out whole where that keeps the devices busy", "[shards]") {
  CHECK(counts(32, 4, {1, 1, 1}, false) == Counts{11, 11, 10});
  CHECK(counts(2, 1000, {1, 1}, false) == Counts{1, 1});
  CHECK(counts(3, 1000, {1, 1}, true) == Counts{500, 500});
  CHECK(counts(1, 100, {1, 1, 1}, true) == Counts{34, 33, 33});
  CHECK(divide_batch(1, 100, false, std::vector{1.0, 1.0}).shards.size() == 1);
}

TEST_CASE("Shares follow speeds, and none is empty", "[shards]") {
  CHECK(counts(1, 4000, {3, 1}, true) == Counts{3000, 1000});
  CHECK(counts(60, 1, {1, 2, 3}, false) == Counts{10, 20, 30});
  CHECK(counts(10, 1, {1e-6, 1}, false) == Counts{1, 9});
  CHECK(counts(1, 2, {1, 1, 1}, true) == Counts{1, 1});
  CHECK(counts(1, 1, {1, 1, 1}, false) == Counts{1});
}

} // namespace gradplan
