#include "support/expressions.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <sstream>

namespace gradplan::testing {
namespace {

using Catch::Contains;
using Catch::StartsWith;

/// Fluent `bad<k>`, on line k + 2, takes its expression when `clock` is k.
Model faulty(const std::vector<std::string>& expressions) {
  std::ostringstream domain;
  domain << "types { t : {@a, @b}; }; pvariables { clock : { state-fluent, int, default = -3 };"
            "no(t) : { state-fluent, bool, default = false }; one : { state-fluent, real, default = 1.0 };";
  for (std::size_t k = 0; k < expressions.size(); ++k) {
    domain << "bad" << k << " : { state-fluent, real, default = 0.0 };";
  }
  domain << "}; cpfs { clock' = clock + 1; no'(?i) = no(?i); one' = one;\n";
  for (std::size_t k = 0; k < expressions.size(); ++k) {
    domain << "bad" << k << "' = if (clock == " << k << ") then (" << expressions[k] << ") else 0;\n";
  }
  return model_of(domain.str() + "}; reward = 0;");
}

TransitionSample step_at(Simulator& simulator, const Model& model, std::size_t clock) {
  std::vector<double> state(model.initial_state().begin(), model.initial_state().end());
  state[model.index(Vector::State, "clock")] = static_cast<double>(clock);
  return simulator.step(state, model.default_action(), 3);
}

void check_faults(const Execution& execution) {
  // clang-format off
  const std::vector<std::string> faults{
      "Bernoulli(1.5 * one)", "Bernoulli(ln[-one])", "Uniform(2, one)", "Normal(0, -one)", "Poisson(-one)",
      "Gamma(one - 1, 1)", "Laplace(0, -one)", "Binomial(2.5 * one, 0.5)", "Geometric(one - 1)",
      "Discrete(t, @a : 0.5 * one, @b : 0.25) == @a", "UnnormDiscrete(t, @a : one - 1) == @a",
      "sum_{?i : t} Bernoulli(2 * (?i == @b))", "sqrt[-one]", "(one - 1) / (one - 1)", "1 + asin[2 * one]",
      "max[0, sqrt[-one]]", "min[ln[-one], 0]", "max_{?i : t} sqrt[(?i == @a) - one]", "sgn[pow[-one, 0.5]]",
      "div[7, 0]", "div[clock, 0]", "div[7, clock - clock]", "mod[clock, 0]", "mod[7, clock - clock]", "fmod[one, 0]",
      "max[one, div[clock, 0]]"};
  const std::vector<std::string> hidden{
      "no(@a) ^ Bernoulli(2 * one)", "Bernoulli(2 * one) ^ no(@a)", "no(@a) => Bernoulli(2 * one)",
      "sum_{?i : t} no(?i) * Poisson(-one)", "sum_{?i : t} Normal(0, -one) * no(?i)",
      "sum_{?i : t} if (no(?i)) then Exponential(-one) else 1", "sqrt[-one] > 0"};
  // clang-format on
  std::vector<std::string> all = faults;
  all.insert(all.end(), hidden.begin(), hidden.end());
  const Model model = faulty(all);
  Simulator simulator(model, execution);
  for (std::size_t k = 0; k < all.size(); ++k) {
    CAPTURE(all[k], execution.device);
    const std::string message = error_from([&] { step_at(simulator, model, k); });
    if (k < faults.size()) {
      CHECK_THAT(message, StartsWith("test.rddl:" + std::to_string(k + 2) + ":") &&
                              Contains("'bad" + std::to_string(k) + "'"));
    } else {
      CHECK(message == "(no error)");
    }
  }
  CHECK_THAT(error_from([&] { simulator.evaluate(Baseline::Noop); }),
             Contains("'bad0'") && Contains("step 3"));
  CHECK(simulator.evaluate(Baseline::Noop, 3).mean == 0);
}

} // namespace

TEST_CASE("A fault names its fluent, line and step, unless its branch is not taken", "[lower]") {
  check_faults(on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu)));
}

TEST_CASE("A fault on the GPU names its fluent, line and step", "[gpu][lower]") {
  SKIP_WITHOUT_GPU();
  check_faults(on(DeviceKind::Gpu));
}

TEST_CASE("A NaN in an intermediate fluent is a fault only once it reaches a state or the reward",
          "[lower]") {
  const Execution execution = on(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  const auto noop = [&](const std::string& kept, const std::string& reward) {
    const Model model = model_of(R"(
      pvariables { fuel : { state-fluent, real, default = 1.0 }; kept : { state-fluent, real, default = 0.0 };
                   unread : { interm-fluent, int }; root : { interm-fluent, real }; half : { interm-fluent, real }; };
      cpfs { unread = floor[ln[-1 - fuel * fuel]];
             root = sqrt[fuel];
             half = root / 2; fuel' = fuel - 1; kept' = )" +
                                     kept + "; }; reward = " + reward + ";",
                                 "horizon = 4;");
    return Simulator(model, execution).evaluate(Baseline::Noop, 0, {.details = true});
  };
  const Evaluation guarded = noop("half > 0", "if (fuel >= 0) then half else -1");
  CHECK(guarded.mean == 0.5 + 0 - 1 - 1);
  CHECK(std::isnan(guarded.trajectories.at(0).steps.at(0).intermediate.back()));
  for (const std::string& message :
       {error_from([&] { noop("0", "half"); }), error_from([&] { noop("max[half, 0]", "0"); })}) {
    CHECK_THAT(message, StartsWith("test.rddl:5:") && Contains("'root'") && Contains("step 2"));
  }
  CHECK_THAT(error_from([&] { noop("sqrt[fuel]", "0"); }), Contains("'kept'"));
}

TEST_CASE("Nothing faults once the episode has ended", "[lower]") {
  const Model model = model_of(R"(
    pvariables { fuel : { state-fluent, real, default = 2.0 }; };
    cpfs { fuel' = fuel - 1; };
    reward = sqrt[fuel * fuel * fuel];
    termination { fuel < 0; };)");
  const Evaluation evaluation = Simulator(model, on(DeviceKind::Cpu)).evaluate(Baseline::Noop);
  CHECK(evaluation.mean == Approx(std::sqrt(8) + 1));
  CHECK(evaluation.trajectories.at(0).steps.size() == 3);
}

} // namespace gradplan::testing
