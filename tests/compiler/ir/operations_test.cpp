#include "support/agreement.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

constexpr int kRows = 4;
/// Three operands, between 0 and 1 and with no ties.
const std::vector<double> kPoint{0.25,  0.875,  0.5,    0.625,  0.75,   0.375,
                                 0.125, 0.8125, 0.3125, 0.6875, 0.9375, 0.4375};

/// A node of the operation, away from its kinks, that the operands `a`, `b` and `c` reach.
Value use_of(Op op, Value a, Value b, Value c) {
  const MapPtr uneven = listed_map({1, 0, 1, 1}, 2);
  switch (op) {
  case Op::Gather: return gather(a, listed_map({3, 0, 3, 1, 3}, kRows));
  case Op::Sum:
  case Op::Product:
  case Op::PositiveProduct:
  case Op::Maximum:
  case Op::Minimum: return reduce(op, a, uneven);
  case Op::Gate: return apply(op, a, 1 / b);
  case Op::Select: return select(less(a, b), b, c);
  case Op::Abs:
  case Op::SoftSign: return apply(op, a - b);
  case Op::GammaDraw:
    return apply(op, 1 + 4 * a, a->graph->constant({0.125, 0.25, 0.5, 0.75}, ValueKind::Real));
  // The slope outside the bounds is a surrogate, which has its own test.
  case Op::Clamp: return apply(op, a, b - 1, c + 1);
  case Op::LeakyMin:
  case Op::LeakyMax: return apply(op, a, b, a->graph->literal(0));
  case Op::Through: return through(stop(a * b), a * b);
  case Op::Negate:
  case Op::Sqrt:
  case Op::InverseSqrt:
  case Op::Exp:
  case Op::Ln:
  case Op::Sin:
  case Op::Cos:
  case Op::Tan:
  case Op::Asin:
  case Op::Acos:
  case Op::Atan:
  case Op::Sinh:
  case Op::Cosh:
  case Op::Tanh:
  case Op::Gamma:
  case Op::LnGamma:
  case Op::AsBool: return apply(op, a);
  case Op::Add:
  case Op::Subtract:
  case Op::Multiply:
  case Op::Divide:
  case Op::Min:
  case Op::Max:
  case Op::Pow: return apply(op, a, b);
  default: return {};
  }
}

Program rewarding(Value reward) {
  return {{}, {{Array::Result, kernel::Reward, reward}}};
}

Value operand(Graph& graph, int index) {
  return graph.input(Array::Parameter, index * kRows, kRows);
}

/// Each operation with an adjoint gets parameters of its own in one step, so that one kernel serves all.
void check_all_adjoints(const Backend& backend) {
  Graph graph;
  Value reward = graph.literal(0);
  std::vector<Op> ops;
  std::vector<double> plan;
  for (int code = 0; code < kOpCount; ++code) {
    const auto op = static_cast<Op>(code);
    if (operation(op).adjoint == nullptr) {
      continue;
    }
    INFO("every operation with an adjoint needs a use: " << operation(op).name);
    const int first = 3 * static_cast<int>(ops.size());
    const Value use = use_of(op, operand(graph, first), operand(graph, first + 1), operand(graph, first + 2));
    REQUIRE((use && use->op == op));
    // The sine gives each row a different adjoint.
    reward = reward + reduce(Op::Sum, apply(Op::Sin, 0.3 * use));
    ops.push_back(op);
    plan.insert(plan.end(), kPoint.begin(), kPoint.end());
  }
  const Experiment experiment{.horizon = 1};
  const std::vector<double> start{1};
  const std::vector<double> found = gradients(backend, rewarding(reward), start, experiment, {plan})[0];
  const std::vector<double> expected = finite_differences(rewarding(reward), start, experiment, plan);
  for (std::size_t i = 0; i < ops.size(); ++i) {
    CAPTURE(operation(ops[i]).name);
    const auto own = [&](std::span<const double> all) {
      return all.subspan(i * kPoint.size(), kPoint.size());
    };
    CHECK(largest(own(expected)) > 0.01);
    CHECK(distance(own(found), own(expected), 0) < std::max(tolerance(backend), 1e-6));
  }
}

std::vector<double> slopes(Value value, const std::vector<double>& point) {
  const std::vector<double> start{1};
  return gradients(backend_of(DeviceKind::Reference), rewarding(reduce(Op::Sum, value)), start,
                   {.horizon = 1}, {point})[0];
}

} // namespace

TEST_CASE("Every adjoint agrees with finite differences", "[gradient]") {
  check_all_adjoints(backend_of(DeviceKind::Reference));
}

TEST_CASE("Every adjoint agrees with finite differences on the CPU", "[gradient]") {
  check_all_adjoints(backend_of(DeviceKind::Cpu, GENERATE(Precision::F32, Precision::F64)));
}

TEST_CASE("Every adjoint agrees with finite differences on the GPU", "[gpu][gradient]") {
  SKIP_WITHOUT_GPU();
  check_all_adjoints(backend_of(DeviceKind::Gpu, GENERATE(Precision::F32, Precision::F64)));
}

TEST_CASE("The table of operations is in the order of their codes", "[ir]") {
  for (int code = 0; code < kOpCount; ++code) {
    CHECK(operation(static_cast<Op>(code)).op == static_cast<Op>(code));
  }
}

TEST_CASE("A clamped value receives only the adjoint that leads back inside", "[gradient]") {
  Graph graph;
  const Value clamped = apply(Op::Clamp, operand(graph, 0), operand(graph, 1), operand(graph, 2));
  const Value signs = graph.constant({1, -1, 1, -1}, ValueKind::Real);
  CHECK(slopes(signs * clamped, {-1, -1, 3, 3, 0, 0, 0, 0, 2, 2, 2, 2}) ==
        std::vector<double>{1, 0, 0, -1, 1, -1, 0, 0, 0, 0, 1, -1});
}

TEST_CASE("A leaky clip passes on a share of the adjoint that leads back inside", "[gradient]") {
  Graph graph;
  const Value x = operand(graph, 0);
  const Value signs = graph.constant({1, -1, 1, -1}, ValueKind::Real);
  const auto clipped = [&](Op op) { return signs * apply(op, x, graph.literal(0), graph.literal(0.25)); };
  CHECK(slopes(clipped(Op::LeakyMin), {-1, -1, 1, 1}) == std::vector<double>{1, -1, 0, -0.25});
  CHECK(slopes(clipped(Op::LeakyMax), {-1, -1, 1, 1}) == std::vector<double>{0.25, 0, 1, -1});
}

TEST_CASE("Ties pass an adjoint on exactly once", "[gradient]") {
  Graph graph;
  const Value x = operand(graph, 0);
  CHECK(slopes(reduce(Op::Maximum, x), {2, 1, 2, 0}) == std::vector<double>{0.5, 0, 0.5, 0});
  CHECK(slopes(max(x, x * x), {1, 1, 2, 0.5}) == std::vector<double>{1, 1, 4, 1});
  CHECK(slopes(max(0, x) + min(x, 0), {0, 0, 1, -1}) == std::vector<double>{2, 2, 1, 1});
}

} // namespace gradplan::testing
