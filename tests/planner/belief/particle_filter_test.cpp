#include "planner/belief/particle_filter.hpp"

#include "support/expressions.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <numeric>

namespace gradplan::testing {
namespace {

constexpr int kParticles = 4096;

/// `x` is drawn from `prior` at the first step, and then follows `later`.
struct Filtered {
  Filtered(const std::string& prior, const std::string& type, const std::string& observed,
           const std::string& later = "x", DeviceKind device = DeviceKind::Reference)
      : task(checked_model(model_of(R"(
          types { colour : {@red, @green, @blue}; };
          pvariables {
            x : {state-fluent, real, default = 0}; begun : {state-fluent, bool, default = false};
            glitch : {interm-fluent, bool}; seen : {observ-fluent, )" +
                                    type + R"(};
          };
          cpfs { begun' = true; glitch = Bernoulli(0.5); x' = if (begun) then )" +
                                    later + " else " + prior + "; seen = " + observed + "; }; reward = x;")),
             true),
        filter(task, Backend::open(device, on(device)), kParticles, 1) {}

  bool see(double value) {
    return filter.update({}, task.dynamics().observation_encoding.encoded(std::array{value}),
                         [] { return true; });
  }

  /// Of `x` to this power.
  [[nodiscard]] double mean(int power = 1) const {
    std::vector<double> states(std::size_t{3} * kParticles);
    filter.sample(states);
    double total = 0;
    for (std::size_t i = 0; i < states.size(); i += 3) {
      total += std::pow(states[i], power);
    }
    return total / kParticles;
  }

  Task task;
  ParticleFilter filter;
};

} // namespace

TEST_CASE("Real observations give the Kalman filter's posterior", "[belief]") {
  Filtered filtered("Normal(0, 4)", "real", "Normal(2 * x' + 1, 4)", "x",
                    GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  // Each observation has a precision of 1, and the prior 1/4.
  CHECK(filtered.see(4));
  CHECK(filtered.see(6));
  const double mean = (1.5 + 2.5) / 2.25;
  CHECK(filtered.mean() == Approx(mean).margin(0.06));
  CHECK(filtered.mean(2) - std::pow(filtered.mean(), 2) == Approx(1 / 2.25).margin(0.06));
}

TEST_CASE("The likelihood is derived through logic, arithmetic and each kind of draw", "[belief]") {
  // `x` is 1 or 2. The last number is the observation's likelihood at 2 over that at 1.
  const auto [type, observed, value, ratio] = GENERATE(table<std::string, std::string, double, double>({
      {"bool", "Bernoulli(0.3 * x')", 0, 0.4 / 0.7},
      {"bool", "Bernoulli(0.2) | (x' > 1.5 ^ ~Bernoulli(0.5))", 1, 0.6 / 0.2},
      {"bool", "if (glitch) then glitch ^ Bernoulli(0.4) else x' > 1.5", 1, 0.7 / 0.2},
      {"bool", "Normal(x', 1) > 1", 1, 0.8413 / 0.5},
      {"colour", "Discrete(colour, @red : 0.1 * x', @green : 0.5, @blue : 0.5 - 0.1 * x')", 0, 2},
      {"int", "Poisson(2 * x') + 1", 4, 8 * std::exp(-2)},
      {"int", "Binomial(5, 0.2 * x')", 2, 4 * std::pow(0.75, 3)},
      {"int", "floor[x' + Uniform(0, 1.5)]", 2, 2},
      {"real", "Normal(0, x' * x')", 1, 0.5 * std::exp(0.375)},
      {"real", "(x' > 5) * Normal(5 * x', 1)", 0, 1},
      {"real", "if (x' > 1.5 | glitch) then Normal(x', 1) else 0", 2, 2 * std::exp(0.5)},
      {"real", "Uniform(0, 2 * x')", 1, 0.5},
      {"real", "Exponential(x')", 3, 0.5 * std::exp(1.5)},
      {"real", "exp[Normal(x', 1)]", 1, std::exp(-1.5)},
      {"real", "Gamma(3, x')", 3, std::exp(1.5) / 8},
      {"real", "if (glitch) then Normal(0, 1) else Normal(x', 1)", 2,
       (1 + std::exp(-2)) / (std::exp(-0.5) + std::exp(-2))},
  }));
  CAPTURE(observed);
  Filtered filtered("1 + Bernoulli(0.5)", type, observed);
  CHECK(filtered.see(value));
  CHECK(filtered.mean() - 1 == Approx(ratio / (1 + ratio)).margin(0.03));
}

TEST_CASE("A state that is observed exactly takes the observed value", "[belief]") {
  Filtered filtered("Normal(0, 1)", "real", "x'", "Normal(x, 1)");
  CHECK(filtered.see(0.25));
  CHECK(filtered.see(-1.5));
  CHECK(filtered.mean() == -1.5);
}

TEST_CASE("With no known density, the particles that come nearest are kept", "[belief]") {
  Filtered filtered("Uniform(0, 10)", "real", "pow[x', 3]");
  filtered.see(27);
  CHECK(filtered.mean() == Approx(3).margin(0.05));
}

TEST_CASE("A belief recovers when no particle fits", "[belief]") {
  Filtered filtered("1 + Bernoulli(0.5)", "int", "round[x']");
  CHECK(filtered.see(1));
  CHECK(filtered.mean() == Approx(1).margin(0.002));
  CHECK(filtered.see(2));
  CHECK(filtered.mean() == 2);
  CHECK_FALSE(filtered.see(7));
  CHECK(filtered.mean() == Approx(2).margin(0.002));
}

} // namespace gradplan::testing
