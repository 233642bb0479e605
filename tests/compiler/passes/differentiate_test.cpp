#include "support/agreement.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

void check_finite_differences(const Model& model, const Experiment& experiment) {
  const Task task(checked_model(model), false);
  const Program step = task.training({}).program;
  Rows plans = random_plans(task, experiment);
  // Small actions stay inside the bounds that read the state, past which the slope is a surrogate.
  std::ranges::transform(plans[0], plans[0].begin(), [](double value) { return 0.5 * value; });
  const std::vector<double> expected = finite_differences(step, start_of(task), experiment, plans[0]);
  CHECK(largest(expected) > 1e-3);
  CHECK(distance(gradients(backend_of(DeviceKind::Reference), task, experiment, plans)[0], expected, 0) <
        1e-5);
}

/// A state of each of three objects `?i` moves by `change`. The real actions lie between 0 and 1.
Model moved_by(const std::string& change) {
  return model_of(R"(
    types { t : object; wide : object; colour : {@red, @green, @blue}; };
    pvariables {
      W(t) : { non-fluent, real, default = 1.0 };
      PRICE(colour) : { non-fluent, real, default = 1.0 };
      x(t) : { state-fluent, real, default = 0.3 };
      change(t) : { interm-fluent, real };
      mean(t) : { interm-fluent, real };
      share(t) : { interm-fluent, real };
      cov(t, t) : { interm-fluent, real };
      drawn : { interm-fluent, colour };
      a(t) : { action-fluent, real, default = 0.0 };
      b : { action-fluent, real, default = 0.0 };
      m(t, t) : { action-fluent, real, default = 0.0 };
      r(t, wide) : { action-fluent, real, default = 0.0 };
      flag(t) : { action-fluent, bool, default = false };
      paint : { action-fluent, colour, default = @red };
    };
    cpfs {
      mean(?i) = 0.5 + a(?i);
      share(?i) = mean(?i) / (sum_{?j : t} mean(?j));
      cov(?i, ?j) = (?i == ?j) + (sum_{?k : t} m(?i, ?k) * m(?j, ?k));
      drawn = UnnormDiscrete(colour, @red : b, @green : 1, @blue : b * b);
      change(?i) = )" +
                      change +
                      R"(;
      x'(?i) = 0.5 * x(?i) + atan[0.3 * change(?i)];
    };
    reward = sum_{?i : t} W(?i) * (x'(?i) + x(?i) * x(?i));
    action-preconditions {
      forall_{?i : t} [a(?i) >= 0 ^ a(?i) <= 1]; b >= 0; b <= 1;
    };)",
                  "objects { t : {p, q, s}; wide : {u, v}; };"
                  "non-fluents { W(p) = 2; W(q) = -0.7; PRICE(@red) = 3; PRICE(@blue) = -2; };");
}

/// Each action meets one singularity at the point where it is tried.
void check_safety(const Backend& backend) {
  const Model model = model_of(R"(
    types { t : object; };
    pvariables {
      NOTHING : { non-fluent, real, default = 0.0 };
      off : { state-fluent, bool, default = false };
      pole : { state-fluent, real, default = 1.0 };
      unheard : { action-fluent, real, default = 0.0 };
      late : { action-fluent, real, default = 0.0 };
      untaken : { action-fluent, real, default = 0.0 };
      gated : { action-fluent, real, default = 0.0 };
      blended : { action-fluent, real, default = 0.0 };
      norm(t) : { action-fluent, real, default = 0.0 };
      powered : { action-fluent, real, default = 0.0 };
      one-zero(t) : { action-fluent, real, default = 0.0 };
      two-zeros(t) : { action-fluent, real, default = 0.0 };
    };
    cpfs { off' = off; pole' = 1 / late; };
    reward = unheard + NOTHING * ln[unheard] + 2 * late + pole
             + (if (off) then sqrt[untaken] / (untaken + 1) else untaken * untaken)
             + off * ln[gated] + ln[gated] * off + 3 * gated
             + (if (blended > 0) then 1 + ln[blended] else 4 * blended)
             + sqrt[sum_{?i : t} norm(?i) * norm(?i)] + hypot[powered, powered] + pow[abs[powered], 1.5]
             + (prod_{?i : t} one-zero(?i)) + (prod_{?i : t} two-zeros(?i));)",
                               "objects { t : {p, q, s}; };");
  struct Hazard {
    const char* action;
    double at;
    double slope;
  };
  const std::vector<Hazard> hazards{
      {"unheard", 0, 1},      {"late", 0, 2},        {"untaken", -1, -2},    {"gated", -1, 3},
      {"blended", -1, 4},     {"norm(p)", 0, 0},     {"powered", 0, 0},      {"one-zero(p)", 2, 0},
      {"one-zero(q)", 0, 6},  {"one-zero(s)", 3, 0}, {"two-zeros(p)", 0, 0}, {"two-zeros(q)", 5, 0},
      {"two-zeros(s)", 0, 0},
  };
  std::vector<double> plan(model.size(Vector::Action));
  for (const Hazard& hazard : hazards) {
    plan[model.index(Vector::Action, hazard.action)] = hazard.at;
  }
  const Task task(checked_model(model), false);
  REQUIRE(task.slots().size() == plan.size());
  const std::vector<double> found = gradients(backend, task, {.horizon = 1}, {plan})[0];
  for (const Hazard& hazard : hazards) {
    CAPTURE(hazard.action);
    CHECK(found[model.index(Vector::Action, hazard.action)] == Approx(hazard.slope).margin(1e-4));
  }
}

} // namespace

TEST_CASE("Whole episodes have the gradient that finite differences give", "[gradient]") {
  check_finite_differences(network(6), {.samples = 2, .horizon = GENERATE(1, 5), .discount = 0.8});
}

TEST_CASE("Draws of reals are reparameterised", "[gradient]") {
  const std::string draw =
      GENERATE("Uniform(a(?i), 1 + b)", "Normal(a(?i), b)", "Gamma(1 + a(?i), b)", "Gamma(a(?i), 1 + b)",
               "Weibull(1 + a(?i), b)", "Exponential(a(?i))", "Beta(1 + a(?i), 3 * b)", "Student(2 + a(?i))",
               "ChiSquare(4 * a(?i))", "Gumbel(a(?i), b)", "Laplace(a(?i), b)", "Cauchy(a(?i), b)",
               "Pareto(2 + a(?i), b)", "Gompertz(a(?i), b)", "Kumaraswamy(1 + a(?i), 1 + b)",
               "MultivariateNormal[?i](mean(_), cov(_, _))", "Dirichlet[?i](mean(_))",
               "MultivariateStudent[?i](mean(_), cov(_, _), 4 + b)");
  CAPTURE(draw);
  check_finite_differences(moved_by(draw), {.samples = 3, .horizon = 2});
}

TEST_CASE("Discrete draws have the gradient of their means", "[gradient]") {
  const std::string draw = GENERATE("Bernoulli(a(?i))", "Poisson(3 * a(?i))", "Binomial(5, a(?i))",
                                    "Geometric(a(?i))", "NegativeBinomial(3, a(?i))", "PRICE(drawn)",
                                    "W(Discrete_{?j : t}(share(?j)))", "Multinomial[?i](6, share(_))");
  CAPTURE(draw);
  check_finite_differences(moved_by(draw), {.samples = 2, .horizon = 2});
}

TEST_CASE("Matrix operations are differentiated", "[gradient]") {
  const std::string change =
      GENERATE("sum_{?j : t} W(?j) * cholesky[row=?i, col=?j][cov(?i, ?j)]",
               "sum_{?j : t} W(?j) * inverse[row=?i, col=?j][m(?i, ?j) + 2 * (?i ~= ?j)]",
               "sum_{?j : t} W(?j) * pinverse[row=?i, col=?j][cov(?i, ?j)]",
               "sum_{?j : wide} pinverse[row=?i, col=?j][r(?i, ?j)]", "det_{?j : t, ?k : t} m(?j, ?k)");
  CAPTURE(change);
  check_finite_differences(moved_by(change), {.horizon = 2});
}

TEST_CASE("Smooth relaxations have the gradient of their values", "[gradient]") {
  const std::string change = GENERATE(
      "a(?i) > b", "a(?i) <= x(?i)", "sgn[a(?i) - b]", "floor[3 * a(?i)]", "ceil[3 * a(?i)]",
      "round[3 * a(?i)]", "fmod[3 * a(?i), 0.4 + b]", "flag(?i) ^ a(?i) > b", "flag(?i) | ~(a(?i) > b)",
      "flag(?i) => b > 0.5", "flag(?i) <=> b > 0.5", "exists_{?j : t} [flag(?j) ^ a(?j) > b]",
      "forall_{?j : t} [flag(?j) | ?i == ?j]", "if (a(?i) > b) then 2 + b else -a(?i)",
      "if (flag(?i)) then ln[b] else sqrt[a(?i)]", "W(argmax_{?j : t} a(?j))",
      "W(argmin_{?j : t} a(?j) * W(?j))", "PRICE(paint)", "paint == drawn",
      "switch (paint) { case @red : b, case @green : ln[a(?i)], default : x(?i) }");
  CAPTURE(change);
  check_finite_differences(moved_by(change), {.horizon = 2});
}

TEST_CASE("Infinities, untaken branches, norms and zero factors leave gradients finite", "[gradient]") {
  check_safety(backend_of(GENERATE(DeviceKind::Reference, DeviceKind::Cpu), Precision::F32));
}

TEST_CASE("Singularities leave gradients finite on the GPU", "[gpu][gradient]") {
  SKIP_WITHOUT_GPU();
  check_safety(backend_of(DeviceKind::Gpu, Precision::F32));
}

} // namespace gradplan::testing
