#include "support/expressions.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Two of the three `on` are true, and `W` is 1, 2, 3.
Model switches(const std::string& flag, const std::string& choice = "@a", const std::string& sections = "",
               const std::string& instance = "") {
  return model_of(R"(
    types { t : {@a, @b, @c}; };
    pvariables {
      W(t) : { non-fluent, real, default = 1.0 };
      flag : { state-fluent, bool, default = false };
      choice : { state-fluent, t, default = @a };
      on(t) : { state-fluent, bool, default = true };
    };
    reward = 1;
    cpfs { on'(?i) = on(?i); flag' = )" +
                      flag + "; choice' = " + choice + "; }; " + sections,
                  "non-fluents { W(@b) = 2; W(@c) = 3; }; init-state { ~on(@a); }; " + instance);
}

double mean_next(const Model& model, const char* name, DeviceKind device = DeviceKind::Reference) {
  const TransitionSample sample =
      Simulator(model, on(device)).step(model.initial_state(), model.default_action(), 20000);
  return sample.next[model.index(Vector::State, name)].mean;
}

} // namespace

TEST_CASE("Where a bool is needed, a sum ends before the comparison, with a warning", "[parser]") {
  const auto [text, value, warnings] = GENERATE(table<std::string, double, std::size_t>({
      {"sum_{?i : t} [on(?i)] <= 2", 1, 1},
      {"sum_{?i : t} [on(?i)] <= 1", 0, 1},
      {"sum_{?i : t} on(?i) * W(?i) + W(?i) == 11", 1, 1},
      {"1 + 2 * sum_{?i : t} [on(?i)] / 4 == 2", 1, 1},
      {"-prod_{?i : t} [W(?i)] == -6", 1, 1},
      {"sum_{?i : t} sum_{?j : t} [on(?i) ^ on(?j)] == 4", 1, 1},
      {"sum_{?i : t} [on(?i)] < max_{?i : t} [W(?i)]", 1, 1},
      {"forall_{?j : t} [sum_{?i : t} [W(?i) * W(?j)] >= 6]", 1, 1},
      {"false ^ sum_{?i : t} [on(?i)] <= 2 | true", 1, 1},
      {"sum_{?i : t} [on(?i)] > 2 ^ sum_{?i : t} [W(?i)] == 6 | true", 1, 2},
      {"true | sum_{?i : t} [on(?i)] > 2 => false", 0, 1},
      {"if (avg_{?i : t} [W(?i)] == 2) then KronDelta(min_{?i : t} [W(?i)] > 1) else true", 0, 2},
      {"~(sum_{?i : t} [on(?i)] > 2)", 1, 1},
      // These have a number where the sum stands, so it takes in the comparison.
      {"(sum_{?i : t} [W(?i)] <= 2) == 2", 1, 0},
      {"2 == sum_{?i : t} [W(?i)] <= 2", 1, 0},
  }));
  CAPTURE(text);
  const Model model = switches(text);
  CHECK(mean_next(model, "flag") == value);
  REQUIRE(model.warnings().size() == warnings);
  for (const std::string& warning : model.warnings()) {
    CHECK_THAT(warning,
               Catch::StartsWith("test.rddl:10:") && Catch::Contains("ending before the comparison"));
  }
}

TEST_CASE("Every kind of condition may start with such a sum", "[parser]") {
  const std::string condition = "sum_{?i : t} [on(?i)] <= 1";
  const std::string list = " { " + condition + "; };";
  const Model model = switches("true", "@a",
                               "action-preconditions" + list + "state-invariants" + list +
                                   "state-action-constraints" + list + "termination" + list,
                               "horizon = terminate-when (" + condition + ");");
  CHECK(model.warnings().size() == 5);
  const Evaluation evaluation = Simulator(model, on(DeviceKind::Reference)).evaluate(Baseline::Noop, 3);
  CHECK(evaluation.mean == 3);
  CHECK(evaluation.precondition_violations == 3);
  CHECK(evaluation.invariant_violations == 3);
}

TEST_CASE("A sum with two readings, or with none, is refused", "[parser]") {
  const auto error = [](const std::string& text) { return error_from([&] { switches(text); }); };
  for (const char* text : {"sum_{?i : t} [on(?i)] + 1 <= 3", "prod_{?i : t} [W(?i)] * 2 <= 3",
                           "sum_{?i : t} [on(?i)] + sum_{?j : t} [W(?j)] <= 3",
                           "1 <= sum_{?i : t} [on(?i)] ^ sum_{?j : t} [on(?j)] <= 3"}) {
    CHECK_THAT(error(text), Catch::Contains("...) to say where it ends"));
  }
  CHECK_THAT(error("sum_{?i : t} [on(?i)] <= W(?i)"), Catch::Contains("must be a bool, found an int"));
  CHECK_THAT(error("sum_{?i : t} [on(?i) <= 1]"), Catch::Contains("must be a bool, found an int"));
}

TEST_CASE("Discrete_ takes in arithmetic, and a comparison where an object is needed", "[parser]") {
  const DeviceKind device = GENERATE(DeviceKind::Reference, DeviceKind::Cpu);
  const Model scaled = switches("Discrete_{?i : t} W(?i) / 6 == @c", "Discrete_{?i : t} W(?i) / 3 - 1 / 3");
  CHECK(mean_next(scaled, "flag", device) == Approx(0.5).margin(0.02));
  CHECK(mean_next(scaled, "choice", device) == Approx(5.0 / 3).margin(0.02));
  const Model compared =
      switches("on(UnnormDiscrete_{?i : t} ?i ~= @c)", "UnnormDiscrete_{?i : t} W(?i) < 3 ^ on(?i)");
  CHECK(mean_next(compared, "flag", device) == Approx(0.5).margin(0.02));
  CHECK(mean_next(compared, "choice", device) == 1);
  CHECK(compared.warnings().empty());
}

} // namespace gradplan::testing
