#include "compiler/passes/split_reductions.hpp"

#include "core/random.hpp"
#include "engine/host_step.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

int most_terms_in_a_row(const Program& program) {
  int most = 0;
  for (const Value node : program.nodes()) {
    most = std::max(most, is_reduction(node->op) ? node[0]->size / node->size : 0);
  }
  return most;
}

std::vector<double> recorded(const Program& program, const std::vector<double>& parameters) {
  HostStep step(program);
  step.run({}, parameters);
  return {step.record().begin(), step.record().end()};
}

} // namespace

TEST_CASE("Long reductions are split for spare workers, with the same result", "[passes]") {
  const Op op = GENERATE(Op::Sum, Op::Maximum);
  const std::vector<Axis> axes =
      GENERATE(std::vector<Axis>{{6, 1}, {400, 0}}, std::vector<Axis>{{400, 0}, {6, 1}},
               std::vector<Axis>{{2, 0}, {3, 1}, {200, 0}, {2, 3}});
  Graph graph;
  const Value terms = graph.input(Array::Parameter, 0, 2400);
  const Program whole{{}, {{Array::Record, 0, reduce(op, terms, strided_map(axes, 0, 6))}}};
  CHECK(most_terms_in_a_row(split_reductions(whole, 6)) == 400);
  CHECK(most_terms_in_a_row(split_reductions(whole, 24)) == 100);
  const Program split = split_reductions(whole, 1000);
  CHECK(most_terms_in_a_row(split) == 20);

  Random random(1);
  std::vector<double> parameters(2400);
  std::ranges::generate(parameters, [&] { return random.below(100000); });
  CHECK(recorded(split, parameters) == recorded(whole, parameters));
}

} // namespace gradplan::testing
