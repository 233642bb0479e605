#include "support/expressions.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan::testing {
namespace {

using std::numbers::pi;

struct Law {
  std::string expression;
  double mean;
  double variance;
};

Law chance(const std::string& event, double probability) {
  return {event, probability, probability * (1 - probability)};
}

std::vector<Law> laws() {
  // clang-format off
  return {
      {"Uniform(-one, 5)", 2, 3}, {"Normal(3, 4 * one)", 3, 4}, {"Exponential(3 * one)", 3, 9},
      {"Gamma(4 * one, 0.5)", 2, 1}, {"Gamma(0.5 * one, 2)", 1, 2}, {"ChiSquare(3 * one)", 3, 6},
      {"Weibull(2 * one, 3)", 1.5 * std::sqrt(pi), 9 * (1 - pi / 4)}, {"Student(10 * one)", 0, 1.25},
      {"Beta(2 * one, 6)", 0.25, 12.0 / (64 * 9)}, {"Beta(0.001 * one, 0.003)", 0.25, 0.1875 / 1.004},
      {"Gumbel(one, 2)", 1 + 2 * std::numbers::egamma, 4 * pi * pi / 6}, {"Laplace(one, 2)", 1, 8},
      chance("Normal(0, one) < -1", 0.158655), chance("Cauchy(one, 2) < 3", 0.75),
      chance("Pareto(3 * one, 2) < 2", 0.875), chance("Kumaraswamy(2 * one, 3) < 0.5", 1 - std::pow(0.75, 3)),
      chance("Gompertz(0.5 * one, 2) < 0.5", 1 - std::exp(-0.5 * (std::numbers::e - 1))),

      chance("Bernoulli(0.3 * one)", 0.3), {"Poisson(0.2 * one)", 0.2, 0.2}, {"Poisson(20 * one)", 20, 20},
      {"Poisson(4e6 * one)", 4e6, 4e6}, {"Binomial(10, 0.3 * one)", 3, 2.1}, {"Binomial(1000, 0.99 * one)", 990, 9.9},
      {"Geometric(0.25 * one)", 4, 12}, {"NegativeBinomial(3, 0.25 * one)", 9, 36},
      {"Normal(2, one - 1) + Uniform(one, one) + Poisson(one - 1) + Bernoulli(one - 1) + Bernoulli(one)", 4, 0},
      {"Geometric(one) + Binomial(50, one) + Binomial(50, one - 1) + NegativeBinomial(2, one)", 51, 0},

      chance("Discrete(t, @c : 0.2 * one, @a : 0.7, @b : 0.1) == @c", 0.2),
      chance("Discrete(t, @a : 0, @b : one, @c : 0) == @b", 1), chance("UnnormDiscrete(t, @a : one, @b : 3) == @a", 0.25),
      chance("Discrete_{?i : t}(w(?i)) == @b", 0.5), chance("UnnormDiscrete_{?i : t}(COV(?i, ?i)) == @a", 4.0 / 7),

      // Every binding draws anew, and a vector draw is shared along its index alone.
      {"sum_{?i : t, ?k : pair} Normal(0, one)", 0, 6}, {"sum_{?i : t, ?j : t} COV(?i, ?j) * Normal(0, one)", 0, 29},
      {"normal(@b, @l)", 0.5, 2}, {"normal(@a, @l) + normal(@b, @l)", 0.75, 2},
      {"normal(@a, @l) + normal(@b, @r)", 0.75, 6}, {"student(@a) + student(@b)", 0.75, 2.5},
      {"shares(@b)", 0.5, 0.125}, {"sum_{?i : t} shares(?i)", 1, 0}, {"specks(@b)", 0.5, 0.25 / 1.004},
      {"counts(@l, @a)", 10, 7.5}, {"counts(@l, @c)", 10, 7.5}, {"sum_{?i : t} counts(@r, ?i)", 40, 0},
  };
  // clang-format on
}

void check_laws(const Execution& execution) {
  constexpr int kSamples = 40'000;
  const Context context{"t : {@a, @b, @c}; pair : {@l, @r};",
                        R"(COV(t, t) : { non-fluent, real, default = 0.0 };
         one : { state-fluent, real, default = 1.0 };
         w(t) : { state-fluent, real, default = 0.25 };
         normal(t, pair) : { interm-fluent, real };
         student(t) : { interm-fluent, real };
         shares(t) : { interm-fluent, real };
         specks(t) : { interm-fluent, real };
         counts(pair, t) : { interm-fluent, int };)",
                        R"(one' = one; w'(?i) = w(?i);
         normal(?i, ?k) = MultivariateNormal[?i](w(_), COV(_, _));
         student(?i) = MultivariateStudent[?i](w(_), COV(_, _), 10);
         shares(?i) = Dirichlet[?i](w(_));
         specks(?i) = Dirichlet[?i](0.004 * w(_));
         counts(?k, ?i) = Multinomial[?i](40, w(_));)",
                        "non-fluents { COV(@a, @a) = 4; COV(@b, @b) = 2; COV(@c, @c) = 1; COV(@a, @b) = -2; "
                        "COV(@b, @a) = -2; };"
                        "init-state { w(@b) = 0.5; };"};
  const std::vector<Law> all = laws();
  std::vector<std::string> expressions(all.size());
  std::ranges::transform(all, expressions.begin(), &Law::expression);
  const std::vector<Moments> found = sample_expressions(execution, context, expressions, kSamples);
  for (std::size_t i = 0; i < all.size(); ++i) {
    CAPTURE(all[i].expression);
    CHECK(std::abs(found[i].mean - all[i].mean) < 5 * std::sqrt(all[i].variance / kSamples) + 1e-6);
    CHECK(found[i].sd == Approx(std::sqrt(all[i].variance)).epsilon(0.04).margin(1e-6));
  }
}

} // namespace

TEST_CASE("Compiled draws have the moments of their definitions", "[lower]") {
  check_laws(on(DeviceKind::Cpu, GENERATE(Precision::F32, Precision::F64)));
}

TEST_CASE("Draws on the GPU have the moments of their definitions", "[gpu][lower]") {
  SKIP_WITHOUT_GPU();
  check_laws(on(DeviceKind::Gpu));
}

} // namespace gradplan::testing
