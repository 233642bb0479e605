#include "runtime/reference/sampling.hpp"

#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan {
namespace {

using Catch::Contains;
using std::numbers::pi;
using testing::model_of;

constexpr int samples = 40'000;

/// `x(?i)` is drawn by `cpf`.
Model drawing(const std::string& reward, const std::string& cpf = "0") {
  return model_of(R"(
    types { t : {@a, @b, @c}; pair : {@l, @r}; };
    pvariables {
      W(t) : { non-fluent, real, default = 0.25 };
      COV(t, t) : { non-fluent, real, default = 0 };
      x(t, pair) : { interm-fluent, real };
    };
    cpfs { x(?i, ?k) = )" +
                      cpf + "; }; reward = " + reward + ";",
                  "non-fluents { W(@b) = 0.5; COV(@a, @a) = 4; COV(@b, @b) = 2; COV(@c, @c) = 1;"
                  "COV(@a, @b) = -2; COV(@b, @a) = -2; };");
}

Moments moments_of(const std::string& reward, const std::string& cpf = "0") {
  const Model model = drawing(reward, cpf);
  Interpreter interpreter(*checked_model(model));
  return sample_transition(interpreter, {}, {}, samples, 1).reward;
}

void check_moments(const std::string& reward, double mean, double variance, const std::string& cpf = "0") {
  INFO(reward << " with x = " << cpf);
  const Moments found = moments_of(reward, cpf);
  CHECK(found.mean == Approx(mean).epsilon(0).margin((5 * std::sqrt(variance / samples)) + 1e-12));
  CHECK(found.sd == Approx(std::sqrt(variance)).epsilon(0.04).margin(1e-12));
}

void check_chance(const std::string& event, double chance, const std::string& cpf = "0") {
  check_moments(event, chance, chance * (1 - chance), cpf);
}

TEST_CASE("continuous draws have the moments of their definitions", "[reference]") {
  check_moments("Uniform(-1, 5)", 2, 3);
  check_moments("Normal(3, 4)", 3, 4);
  check_moments("Normal(1e9, 1e-4)", 1e9, 1e-4);
  check_moments("Exponential(3)", 3, 9);
  check_moments("Gamma(4, 0.5)", 2, 1);
  check_moments("Gamma(0.5, 2)", 1, 2);
  check_moments("Weibull(2, 3)", 1.5 * std::sqrt(pi), 9 * (1 - (pi / 4)));
  check_moments("Beta(2, 6)", 0.25, 12.0 / (64 * 9));
  check_moments("Beta(0.001, 0.003)", 0.25, 0.1875 / 1.004);
  check_moments("Student(10)", 0, 1.25);
  check_moments("ChiSquare(3)", 3, 6);
  check_moments("Gumbel(1, 2)", 1 + (2 * std::numbers::egamma), 4 * pi * pi / 6);
  check_moments("Laplace(1, 2)", 1, 8);
}

TEST_CASE("other continuous draws follow their distribution functions", "[reference]") {
  check_chance("Normal(0, 1) < -1", 0.158655);
  check_chance("Cauchy(1, 2) < 3", 0.75);
  check_chance("Pareto(3, 2) < 2", 1 - 0.125);
  check_chance("Gompertz(0.5, 2) < 0.5", 1 - std::exp(-0.5 * (std::numbers::e - 1)));
  check_chance("Kumaraswamy(2, 3) < 0.5", 1 - std::pow(0.75, 3));
}

TEST_CASE("counts have the moments of their definitions", "[reference]") {
  check_chance("Bernoulli(0.3)", 0.3);
  check_moments("Poisson(2.5)", 2.5, 2.5);
  check_moments("Poisson(20)", 20, 20);
  check_moments("Poisson(1e9)", 1e9, 1e9);
  check_moments("Binomial(10, 0.3)", 3, 2.1);
  check_moments("Binomial(1000, 0.01)", 10, 9.9);
  check_moments("Geometric(0.25)", 4, 12);
  check_moments("NegativeBinomial(3, 0.25)", 9, 36);
}

TEST_CASE("degenerate draws are exact", "[reference]") {
  check_moments("Normal(2, 0) + Uniform(3, 3) + Poisson(0) + Bernoulli(0) + Bernoulli(1)", 6, 0);
  check_moments("Geometric(1) + Binomial(50, 1) + Binomial(50, 0) + NegativeBinomial(2, 1)", 51, 0);
}

TEST_CASE("Discrete picks by weight in all its forms", "[reference]") {
  check_chance("Discrete(t, @c : 0.2, @a : 0.7, @b : 0.1) == @c", 0.2);
  check_chance("Discrete(t, @c : 0.2, @a : 0.5, @b : otherwise) == @b", 0.3);
  check_chance("Discrete(t, @a : 0, @b : 1, @c : 0) == @b", 1);
  check_chance("UnnormDiscrete(t, @a : 1, @b : 3) == @a", 0.25);
  check_chance("Discrete_{?i : t}(W(?i)) == @b", 0.5);
  check_chance("UnnormDiscrete_{?i : t}(COV(?i, ?i)) == @a", 4.0 / 7);
}

TEST_CASE("every binding draws anew, and only an intermediate fluent shares a draw", "[reference]") {
  check_moments("sum_{?i : t} Normal(0, 1)", 0, 3);
  check_moments("x(@a, @l) + x(@a, @l)", 0, 4, "Normal(0, 1)");
  check_moments("x(@a, @l) + x(@a, @r)", 0, 2, "Normal(0, 1)");
}

TEST_CASE("a vector draw is shared along its index alone", "[reference]") {
  const std::string normal = "MultivariateNormal[?i](W(_), COV(_, _))";
  check_moments("x(@b, @l)", 0.5, 2, normal);
  check_moments("x(@a, @l) + x(@b, @l)", 0.75, 2, normal);
  check_moments("x(@a, @l) + x(@b, @r)", 0.75, 6, normal);
  check_moments("x(@a, @l) + x(@b, @l)", 0.75, 2 * 1.25, "MultivariateStudent[?i](W(_), COV(_, _), 10)");
  check_moments("x(@b, @l)", 0.5, 0.125, "Dirichlet[?i](W(_))");
  check_moments("sum_{?i : t} x(?i, @l)", 1, 0, "Dirichlet[?i](W(_))");
  check_moments("x(@a, @l)", 10, 7.5, "Multinomial[?i](40, W(_))");
  check_moments("sum_{?i : t} x(?i, @r)", 40, 0, "Multinomial[?i](40, W(_))");
}

TEST_CASE("a parameter out of range is an error that names it", "[reference]") {
  const auto [draw, message] = GENERATE(table<std::string, std::string>({
      {"Bernoulli(1.5)", "the probability of Bernoulli must be from 0 to 1, found 1.5"},
      {"Bernoulli(0 / 0)", "found NaN"},
      {"Uniform(2, 1)", "the upper bound minus the lower of Uniform"},
      {"Poisson(-1)", "the rate of Poisson"},
      {"Gamma(0, 1)", "the shape of Gamma"},
      {"Laplace(0, 0)", "the scale of Laplace"},
      {"Binomial(2.5, 0.5)", "the count of Binomial must be a whole number"},
      {"Geometric(0)", "must be above 0"},
      {"Discrete(t, @a : 0.5, @b : 0.25) == @a",
       "the sum of the probabilities of Discrete must be 1, found 0.75"},
      {"UnnormDiscrete(t, @a : 0) == @a", "the sum of the weights"},
      {"Dirichlet[?i](-W(_))", "the concentration of Dirichlet"},
  }));
  CHECK_THAT(testing::error_from([cpf = draw] { moments_of("0", cpf); }), Contains(message));
}

TEST_CASE("equal noise gives equal draws, from step and from redraw", "[reference]") {
  const Model model = drawing("x(@a, @l) + Poisson(50)", "Normal(0, 1)");
  Interpreter interpreter(*checked_model(model));
  const double first = interpreter.step({}, {}, 7, 0).reward;
  CHECK(interpreter.step({}, {}, 8, 0).reward != first);
  CHECK(interpreter.redraw(7).reward == first);
}

TEST_CASE("a sample holds the next state, observation, termination and legality", "[reference]") {
  const Model model = model_of(R"(
    pvariables {
      won : { state-fluent, bool, default = false };
      told : { observ-fluent, bool };
      stake : { action-fluent, real, default = 0 };
    };
    cpfs { won' = stake > 0 ^ Bernoulli(stake); told = ~won'; };
    reward = 0.1;
    action-preconditions { stake <= 0.5; };
    termination { won; };)");
  Interpreter interpreter(*checked_model(model));
  const TransitionSample sample =
      sample_transition(interpreter, model.initial_state(), std::vector{0.8}, samples, 3);
  CHECK(sample.next[0].mean == Approx(0.8).margin(0.01));
  CHECK(sample.next[0].sd == Approx(0.4).margin(0.01));
  CHECK(sample.observation[0].mean == Approx(1 - sample.next[0].mean));
  CHECK(sample.terminal == Approx(sample.next[0].mean));
  CHECK(sample.reward.mean == 0.1);
  CHECK(sample.reward.sd == 0);
  CHECK_FALSE(sample.legal);

  CHECK(sample_transition(interpreter, model.initial_state(), model.default_action(), samples, 3).legal);
  CHECK_FALSE(interpreter.drew());
}

} // namespace
} // namespace gradplan
