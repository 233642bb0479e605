#include "compiler/emit/schedule.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

Mapping block_of(int workers) {
  Mapping mapping;
  mapping.gpu = true;
  mapping.lanes = 8;
  mapping.workers = workers;
  return mapping;
}

std::ptrdiff_t stage_of(const Schedule& schedule, Value node) {
  return std::ranges::find_if(schedule.stages,
                              [&](const Stage& stage) { return std::ranges::count(stage.nodes, node) > 0; }) -
         schedule.stages.begin();
}

} // namespace

TEST_CASE("Each worker of a block takes a short sum alone, and they share a long one", "[emit]") {
  Graph graph;
  const auto total = [&](int terms) { return reduce(Op::Sum, graph.input(Array::Parameter, 0, terms)); };
  CHECK(reduces_alone(total(4), block_of(32)));
  CHECK_FALSE(reduces_alone(total(40), block_of(32)));
  CHECK_FALSE(reduces_alone(total(4), block_of(4)));
}

TEST_CASE("Two sums over the same rows share a stage where that costs no barrier", "[emit]") {
  Graph graph;
  const Value terms = graph.input(Array::Uniform, 0, 60);
  const MapPtr rows = row_map(6, 10);
  const Value early = sum(terms, rows);
  const Value late = sum(terms * terms, rows);
  const Value result = late + gather(early, listed_map({5, 4, 3, 2, 1, 0}, 6));
  const Schedule merged = schedule({{}, {{Array::Record, 0, result}}}, block_of(32), false);
  CHECK(stage_of(merged, late) == stage_of(merged, early));
  const Schedule alone = schedule({{}, {{Array::Record, 0, result}}}, block_of(1), false);
  CHECK(stage_of(alone, late) > stage_of(alone, early));
}

} // namespace gradplan::testing
