#include "compiler/passes/streamline.hpp"
#include "compiler/programs/sweeps.hpp"
#include "support/agreement.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace gradplan::testing {
namespace {

long count_of(Op op, const Program& program) {
  return std::ranges::count(program.nodes(), op, [](Value node) { return node->op; });
}

Sweeps sweeps_of(const Task& task) {
  return make_sweeps(task.training({}).program, static_cast<int>(task.slots().size()), false);
}

void check_slopes_everywhere(const Task& task) {
  const Experiment experiment{.horizon = 5};
  const Rows plans = random_plans(task, experiment);
  const std::vector<double> expected =
      finite_differences(task.training({}).program, start_of(task), experiment, plans[0]);
  CHECK(largest(expected) > 1e-3);
  CHECK(distance(gradients(backend_of(DeviceKind::Reference), task, experiment, plans)[0], expected, 0) <
        1e-5);
  for (const Precision precision : {Precision::F32, Precision::F64}) {
    CHECK(distance(gradients(backend_of(DeviceKind::Cpu, precision), task, experiment, plans)[0], expected,
                   0) < 5e-4);
  }
}

Program giving(Value value) {
  return {{}, {{Array::Gradient, 0, value}}};
}

} // namespace

TEST_CASE("A sum over terms of one state is differentiated in the forward sweep", "[gradient]") {
  const Task task(
      checked_model(model_of(
          R"(
    types { t : object; };
    pvariables {
      EDGE(t) : { non-fluent, real, default = 0.0 };
      x : { state-fluent, real, default = 0.1 };
      u : { action-fluent, real, default = 0.0 };
    };
    cpfs { x' = x + u - 0.1 * (sum_{?i : t} EDGE(?i) * (x >= EDGE(?i) ^ x < EDGE(?i) + 0.5)); };
    reward = x';
    action-preconditions { u >= -1; u <= 1; };)",
          "objects { t : {a, b, c, d, e}; }; non-fluents { EDGE(a) = -1; EDGE(b) = 0.5; EDGE(c) = 1; };")),
      false);
  const Sweeps sweeps = sweeps_of(task);
  CHECK(count_of(Op::Sum, sweeps.forward) == 2);
  CHECK(count_of(Op::Sum, sweeps.backward) == 0);
  CHECK(sweeps.forward.extent(Array::Tape) == 1);
  check_slopes_everywhere(task);
}

TEST_CASE("Piecewise linear dynamics tape their branches as the bits of one value", "[gradient]") {
  const Task task(checked_model(model_of(R"(
    types { t : object; };
    pvariables {
      x(t) : { state-fluent, real, default = 0.4 };
      u(t) : { action-fluent, real, default = 0.0 };
    };
    cpfs { x'(?i) = max[0, min[1, x(?i) - min[x(?i), u(?i)] + Normal(0.4, 0.2)]]; };
    reward = -(sum_{?i : t} abs[x'(?i) - 0.5]);
    action-preconditions { forall_{?i : t} [u(?i) >= 0 ^ u(?i) <= 1]; };)",
                                         "objects { t : {a, b, c, d, e, f, g, h, i, j, k, l}; };")),
                  false);
  const Sweeps sweeps = sweeps_of(task);
  CHECK(sweeps.forward.extent(Array::Tape) == 12);
  CHECK(count_of(Op::HasBit, sweeps.backward) > 1);
  check_slopes_everywhere(task);
}

TEST_CASE("An adjoint's signs and constant factors merge, but stay inside a gate if they may be zero",
          "[ir]") {
  Graph graph;
  const Value g = graph.input(Array::Adjoint, 0, 3);
  const Value x = graph.input(Array::State, 0, 3);
  const auto merged = [](Value value, const Program& step = {}) {
    return merge_factors(giving(value), step).outputs[0].value;
  };
  CHECK(merged(-(g * 2) * (x * 3) * -0.5) == 3.0 * (g * x));
  CHECK(merged(g + -x) == g - x);
  CHECK(merged(g * (x * 3) * 2, giving(x * 3)) == 2 * (g * (x * 3)));
  const Value weight = graph.argument({0});
  CHECK(merged(guarded(weight * g, 1 / x)) == guarded(weight * g, 1 / x));
}

TEST_CASE("Surrogates and double complements are dropped after differentiation", "[ir]") {
  Graph graph;
  const Value x = graph.input(Array::State, 0, 3);
  CHECK(drop_surrogates(giving(1 - through(1 - x, x * x))).outputs[0].value == x);
}

TEST_CASE("A value whose form keeps it from a singularity needs no guard", "[ir]") {
  Graph graph;
  const Value x = graph.input(Array::State, 0, 3);
  for (const Value safe :
       {1 / (1 + x * x), x / max(x, 1e-6), apply(Op::Sqrt, x * x + abs(x)), through(x, 1 / x)}) {
    CHECK_FALSE(safe->risky);
  }
  for (const Value unsafe : {1 / (x * x), 1 / (1 + x), 1 / max(x, 0), apply(Op::Sqrt, x), 1 / max(1 / x, 1),
                             1 / max(x, graph.argument({1}))}) {
    CHECK(unsafe->risky);
  }
}

TEST_CASE("Only a draw's power becomes an exponential", "[ir]") {
  Graph graph;
  const Value x = graph.input(Array::State, 0, 3);
  CHECK(power(-apply(Op::Ln, graph.input(Array::Uniform, 0, 3)), x)->op == Op::Exp);
  CHECK(power(1 + x * x, x)->op == Op::Pow);
}

TEST_CASE("The functions that CPU kernels train with are accurate in f32", "[kernels]") {
  constexpr int kPoints = 400;
  const Op op = GENERATE(Op::Sin, Op::Cos, Op::Exp, Op::Ln);
  const bool is_angle = op == Op::Sin || op == Op::Cos;
  Graph graph;
  std::vector<double> points;
  for (int i = 0; i < kPoints; ++i) {
    const double spread = 0.31 * (i - 0.5 * kPoints);
    points.push_back(static_cast<float>(op == Op::Ln ? std::exp(spread) : spread / (is_angle ? 1 : 2)));
  }
  // At a plan of zeros, a step of descent is the function's value.
  const Value plan = graph.input(Array::Parameter, 0, kPoints);
  const Value values = apply(op, stop(plan) + graph.constant(points, ValueKind::Real));
  const Program step{{}, {{Array::Result, kernel::Reward, reduce(Op::Sum, plan * values)}}};
  const auto on = [&](const Backend& backend) {
    return gradients(backend, step, std::vector<double>{1}, {.horizon = 1},
                     {std::vector<double>(kPoints)})[0];
  };
  const std::vector<double> found = on(backend_of(DeviceKind::Cpu, Precision::F32));
  const std::vector<double> expected = on(backend_of(DeviceKind::Reference));
  CHECK(largest(expected) > 0.9);
  for (int i = 0; i < kPoints; ++i) {
    CHECK(found[i] == Approx(expected[i]).epsilon(5e-7).margin(is_angle ? 5e-7 : 0));
  }
}

} // namespace gradplan::testing
