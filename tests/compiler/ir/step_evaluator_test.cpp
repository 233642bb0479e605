#include "compiler/ir/step_evaluator.hpp"

#include "core/random.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

std::vector<double> random_rows(int count, Random& random) {
  std::vector<double> rows(count);
  std::ranges::generate(rows, [&] { return random.normal(); });
  return rows;
}

/// Maps of `a * b * c` rows, whose runs repeat, follow each other, interleave, skip or are listed.
std::vector<MapPtr> maps_of_every_shape(int a, int b, int c, Random& random) {
  std::vector<int> list(std::size_t{1} * a * b * c);
  std::ranges::generate(list, [&] { return random.below(11); });
  return {collapse_map(a * b * c),
          row_map(a, b * c),
          strided_map({{a, 0}, {b * c, 1}}, 3, b * c + 3),
          strided_map({{a, c}, {b, 0}, {c, 1}}, 0, a * c),
          strided_map({{a, 1}, {b, a}, {c, a * b}}, 0, a * b * c),
          listed_map(list, 11)};
}

} // namespace

TEST_CASE("A step in blocks of rows gives the bits of one row after another", "[ir]") {
  const auto [a, b, c] = GENERATE(std::array{2, 3, 2}, std::array{4, 16, 3}, std::array{7, 101, 2},
                                  std::array{3, 5, 211}, std::array{300, 2, 3});
  const auto keep = GENERATE(StepEvaluator::Keep::AllNodes, StepEvaluator::Keep::Roots);
  const int size = a * b * c;
  Random random(size);
  for (const MapPtr& map : maps_of_every_shape(a, b, c, random)) {
    const std::vector<double> weights = random_rows(size, random);
    Graph graph;
    const Value terms = graph.input(Array::Parameter, 0, size) * graph.argument(weights);
    // Each gather needs all of the node before it, though that has as many rows or terms.
    const Value centred = terms - gather(sum(terms, map), map);
    const Value mirrored = gather(centred, strided_map({{a, 1}, {b * c, a}}, 0, size));
    const Value result = select(less(centred, 0.25), mirrored, 2.0);
    StepEvaluator evaluator(
        {{}, {{Array::Record, 0, result}, {Array::Result, 0, reduce(Op::Maximum, result, map)}}}, keep);

    for (int run = 0; run < 2; ++run) {
      const std::vector<double> inputs = random_rows(size, random);
      const std::vector<double> products = [&] {
        std::vector<double> rows(size);
        std::ranges::transform(inputs, weights, rows.begin(), std::multiplies());
        return rows;
      }();
      std::vector<double> sums(map->to);
      for (int row = 0; row < size; ++row) {
        sums[map->at(row)] += products[row];
      }
      const auto gap = [&](int row) { return products[row] - sums[map->at(row)]; };
      std::vector<double> rows(size);
      std::vector<double> highest(map->to, -kInfinity);
      for (int row = 0; row < size; ++row) {
        rows[row] = gap(row) < 0.25 ? gap(row / (b * c) + row % (b * c) * a) : 2;
        highest[map->at(row)] = std::max(highest[map->at(row)], rows[row]);
      }

      evaluator.bind(Array::Parameter, inputs.data());
      evaluator.run();
      std::vector<double> record(size);
      std::vector<double> results(map->to);
      evaluator.write(Array::Record, record.data());
      evaluator.write(Array::Result, results.data());
      CHECK(record == rows);
      CHECK(results == highest);
    }
  }
}

TEST_CASE("Every row of a large node can be read and replaced", "[ir]") {
  constexpr int kRows = 1000;
  Graph graph;
  const Value doubled = graph.input(Array::Parameter, 0, kRows) * 2;
  const Value total = reduce(Op::Sum, abs(doubled));
  StepEvaluator evaluator({{}, {{Array::Result, 0, total}}});
  const std::vector<double> inputs(kRows, -3);
  evaluator.bind(Array::Parameter, inputs.data());
  evaluator.run();
  CHECK(evaluator.at(doubled, kRows - 1) == -6);
  CHECK(evaluator.at(total) == 6 * kRows);
  evaluator.run(doubled, inputs);
  CHECK(evaluator.at(total) == 3 * kRows);
}

} // namespace gradplan::testing
