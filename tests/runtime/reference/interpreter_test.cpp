#include "runtime/reference/interpreter.hpp"

#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using testing::error_from;
using testing::model_of;
using Values = std::vector<double>;

/// M is not symmetric, S is positive definite, and R is not square.
double value_of(const std::string& expression) {
  const Model model = model_of(R"(
    types { t : object; two : {@1..@2}; alias : {@c, @a}; none : object; huge : {@1..@3000}; };
    pvariables {
      V(t) : { non-fluent, real, default = 2 };
      NEXT(t) : { non-fluent, t };
      M(two, two) : { non-fluent, real, default = 1 };
      S(two, two) : { non-fluent, real, default = 2 };
      R(t, two) : { non-fluent, real, default = 0 };
      H(huge, huge) : { non-fluent, int, default = 1 };
    };
    reward = )" + expression + ";",
                               R"(
    objects { t : {a, b, c}; };
    non-fluents {
      V(b) = 5; V(c) = 5; NEXT(a) = c; NEXT(c) = b;
      M(@1, @2) = 2; M(@2, @1) = 3; M(@2, @2) = 4;
      S(@1, @1) = 4; S(@2, @2) = 10;
      R(a, @1) = 2; R(b, @2) = 1; R(c, @2) = 1;
      H(@2999, @7) = 8;
    };)");
  return Interpreter(*checked_model(model)).step({}, {}, 0, 0).reward;
}

void check_values(std::initializer_list<std::pair<const char*, double>> rows) {
  for (const auto& [expression, expected] : rows) {
    INFO(expression);
    CHECK(value_of(expression) == Approx(expected).epsilon(1e-12).margin(1e-14));
  }
}

/// The entry of a matrix operation at row `?r` and column `?c`.
double entry(const std::string& operation, const std::string& row, const std::string& column,
             const char* row_type = "two") {
  return value_of(std::string("sum_{?r : ") + row_type + ", ?c : two} (?r == " + row + " ^ ?c == " + column +
                  ") * " + operation);
}

TEST_CASE("operators follow RDDL, not C", "[reference]") {
  check_values({{"7 / 2", 3.5},
                {"true + true", 2},
                {"1 - 2 - 3", -4},
                {"1 / 0", INFINITY},
                {"1 / -(1 - 1)", INFINITY},
                {"false => false => false", 0},
                {"true <=> 2 > 1", 1},
                {"true | false ^ false", 1},
                {"(1 ~= 2) + (2 <= 2) + (2 >= 3) + (2 < 2) + ~false", 3}});
}

TEST_CASE("integer functions floor, and round goes to even", "[reference]") {
  check_values({{"div[-7, 2]", -4},
                {"div[7, -2]", -4},
                {"mod[-7, 2]", 1},
                {"mod[7, -2]", -1},
                {"mod[-6, 2]", 0},
                {"fmod[-7.5, 2]", 0.5},
                {"round[2.5]", 2},
                {"round[3.5]", 4},
                {"round[-2.5]", -2},
                {"floor[-1.5]", -2},
                {"ceil[-1.5]", -1},
                {"sgn[-0.1]", -1},
                {"sgn[0]", 0},
                {"abs[-3]", 3}});
}

TEST_CASE("real functions have their textbook values", "[reference]") {
  using std::numbers::pi;
  check_values({{"min[2, 3] + 10 * max[2, 3]", 32},
                {"pow[2, -2]", 0.25},
                {"pow[-3, 2]", 9},
                {"sqrt[2.25]", 1.5},
                {"exp[1]", std::numbers::e},
                {"ln[2]", std::numbers::ln2},
                {"log[81, 3]", 4},
                {"hypot[5, 12]", 13},
                {"asin[0.5]", pi / 6},
                {"arcsin[1]", pi / 2},
                {"acos[0.5]", pi / 3},
                {"atan[1]", pi / 4},
                {"sin[atan[0.75]]", 0.6},
                {"cos[atan[0.75]]", 0.8},
                {"tan[asin[0.6]]", 0.75},
                {"sinh[ln[2]]", 0.75},
                {"cosh[ln[2]]", 1.25},
                {"tanh[ln[2]]", 0.6},
                {"gamma[5]", 24},
                {"lngamma[0.5]", std::log(pi) / 2}});
}

TEST_CASE("aggregations run over every binding", "[reference]") {
  check_values({{"sum_{?x : t}[V(?x)] + 1", 15},
                {"prod_{?x : t} V(?x)", 50},
                {"avg_{?x : t, ?i : two} V(?x)", 4},
                {"min_{?x : t} V(?x)", 2},
                {"max_{?x : t} -V(?x)", -2},
                {"forall_{?x : t} V(?x) > 2", 0},
                {"exists_{?x : t} V(?x) > 2", 1},
                {"sum_{?x : t, ?y : t} ?x ~= ?y", 6},
                {"(argmax_{?x : t} V(?x)) == b", 1},
                {"(argmin_{?x : t} -V(?x)) == b", 1},
                {"sum_{?x : t} (sum_{?x : t} V(?x)) * V(?x)", 144},
                {"sum_{?n : none} 1", 0},
                {"prod_{?n : none} 2", 1},
                {"forall_{?n : none} false", 1}});
}

TEST_CASE("objects index fluents, and a shared name takes the type that fits", "[reference]") {
  check_values({{"V(NEXT(NEXT(a)))", 5},
                {"V(NEXT($b))", 2},
                {"c == NEXT(a)", 1},
                {"switch (NEXT(a)) { case a : 1, case c : 2, default : 3 }", 2},
                {"V(switch (NEXT(c)) { case c : c, default : a })", 2},
                {"V.default", 2},
                {"H(@2999, @7) + H(@7, @2999)", 9}});
}

TEST_CASE("a short-circuited operand cannot spoil a result", "[reference]") {
  check_values({{"if (V(a) > 9) then Bernoulli(7) else 3", 3},
                {"false ^ Bernoulli(7)", 0},
                {"Bernoulli(7) | true", 1},
                {"false => Bernoulli(7)", 1},
                {"0 * Normal(0, -1)", 0},
                {"sqrt[-1] * (1 - 1)", 0},
                {"prod_{?x : t} 1 / (V(?x) - 2) * (?x == a)", 0}});
}

TEST_CASE("long chains keep their value when they are balanced", "[reference]") {
  std::string sum = "0";
  std::string conjunction = "true";
  double expected = 0;
  for (int i = 1; i <= 5000; ++i) {
    const bool minus = i % 3 == 0 || i % 7 == 1;
    sum += (minus ? " - " : " + ") + std::to_string(i);
    expected += minus ? -i : i;
    conjunction += " ^ " + std::to_string(i) + " ~= 4321";
  }
  CHECK(value_of(sum) == expected);
  CHECK(value_of(conjunction) == 0);

  std::string chain;
  for (int i = 900; i > 0; --i) {
    chain += "if (V(b) >= " + std::to_string(i) + ") then " + std::to_string(i * i) + " else ";
  }
  CHECK(value_of(chain + "0") == 25);
}

TEST_CASE("a chain with brackets around every operation may be any length", "[reference]") {
  constexpr int terms = 3000;
  std::string left_nested = std::string(terms, '(') + "0";
  std::string right_nested;
  for (int i = 1; i <= terms; ++i) {
    left_nested += (i % 2 == 0 ? " + (2 * " : " - (2 * ") + std::to_string(i) + "))";
    right_nested += "[" + std::to_string(i) + " + ";
  }
  CHECK(value_of(left_nested) == terms);
  CHECK(value_of(right_nested + "0" + std::string(terms, ']')) == terms * (terms + 1) / 2.0);
}

TEST_CASE("deep brackets that matter are kept", "[reference]") {
  const auto deep = [](const std::string& text) {
    return value_of(std::string(50, '(') + text + std::string(50, ')'));
  };
  CHECK(deep("(1 + 2) * 3") == 9);
  CHECK(deep("1 - (2 + 3)") == -4);
  CHECK(deep("1 + (2 + 3) * 2") == 11);
  CHECK(deep("2 * +(2 + 3)") == 10);
  CHECK(deep("false ^ (true | true)") == 0);
  CHECK(deep("(sum_{?x : t} 1) + 1") == 4);
  CHECK(deep("(if (true) then 1 else 2) + 1") == 2);
  CHECK_THAT(error_from([&] { deep("(1 +) + 1"); }), Contains("expected an expression"));
}

TEST_CASE("matrix operations put the row on the variable named row", "[reference]") {
  CHECK(value_of("det_{?r : two, ?c : two} M(?r, ?c)") == Approx(-2));
  CHECK(entry("cholesky[row=?r, col=?c][S(?r, ?c)]", "@2", "@1") == Approx(1));
  CHECK(entry("cholesky[row=?r, col=?c][S(?r, ?c)]", "@2", "@2") == Approx(3));
  CHECK(entry("cholesky[row=?c, col=?r][S(?r, ?c)]", "@2", "@1") == 0);
  CHECK(entry("inverse[row=?r, col=?c][M(?r, ?c)]", "@2", "@1") == Approx(1.5));
  CHECK(entry("pinverse[row=?r, col=?c][M(?r, ?c)]", "@2", "@1") == Approx(1.5));
  CHECK(entry("pinverse[row=?r, col=?c][1]", "@2", "@1") == Approx(0.25));
  CHECK(entry("pinverse[row=?r, col=?c][R(?r, ?c)]", "c", "@2", "t") == Approx(0.5));
  CHECK(entry("pinverse[row=?r, col=?c][R(?r, ?c)]", "c", "@1", "t") == Approx(0).margin(1e-14));
  CHECK(entry("sum_{?x : t} inverse[row=?r, col=?c][V(?x) * M(?r, ?c)]", "@1", "@2") == Approx(0.9));
  CHECK_THAT(error_from([] { entry("inverse[row=?r, col=?c][1]", "@1", "@1"); }), Contains("singular"));
  CHECK_THAT(error_from([] { entry("cholesky[row=?r, col=?c][M(?r, ?c)]", "@1", "@1"); }),
             Contains("positive definite"));
}

Model kiln() {
  return model_of(R"(
    types { zone : {@front, @back}; };
    pvariables {
      heat(zone) : { state-fluent, real, default = 1 };
      hottest : { state-fluent, zone, default = @front };
      total : { derived-fluent, real };
      fuel : { interm-fluent, real };
      rise : { observ-fluent, real };
      burn(zone) : { action-fluent, real, default = 0 };
    };
    cpfs {
      rise = heat'(hottest') - heat(hottest');
      hottest' = argmax_{?z : zone} heat'(?z);
      heat'(?z) = sqrt[heat(?z)] + Normal(burn(?z), min[0, burn(?z)]);
      total = sum_{?z : zone} heat(?z);
      fuel = sum_{?z : zone} burn(?z);
    };
    reward = heat'(@back) - total - fuel;
    action-preconditions { fuel <= total; };
    state-invariants { total < 20; };
    termination { total > 9; };)",
                  "max-nondef-actions = 1;");
}

TEST_CASE("a step reads the old state, and ends the episode by the new", "[reference]") {
  const Model model = kiln();
  Interpreter interpreter(*checked_model(model));
  const Transition first = interpreter.step(Values{4, 9, 0}, Values{0, 2}, 0, 0);
  CHECK(first.next == Values{2, 5, 1});
  CHECK(first.observation == Values{-4});
  CHECK(first.reward == 5 - 13 - 2);
  CHECK_FALSE(first.terminal);
  CHECK(interpreter.redraw(1).reward == first.reward);
  CHECK(interpreter.step(Values{1, 1, 0}, Values{8, 0}, 0, 0).terminal);
}

TEST_CASE("a broken constraint is found by its place", "[reference]") {
  const Model model = kiln();
  Interpreter interpreter(*checked_model(model));
  const Values state = {1, 2, 0};
  CHECK_FALSE(interpreter.broken_precondition(state, Values{3, 0}));
  CHECK(interpreter.broken_precondition(state, Values{4, 0}).value().line == 19);
  CHECK(interpreter.broken_precondition(state, Values{1, 1}).value().line == 23);
  CHECK_FALSE(interpreter.broken_invariant(state));
  CHECK(interpreter.broken_invariant(Values{10, 10, 0}).value().line == 20);
}

TEST_CASE("a bad value names the fluent, its line and the step", "[reference]") {
  const Model model = kiln();
  Interpreter interpreter(*checked_model(model));
  const auto error = [&](const Values& state, const Values& action, Error::Kind kind = Error::Kind::Input) {
    return error_from([&] { interpreter.step(state, action, 0, 6); }, kind);
  };
  CHECK_THAT(error({1, -1, 0}, {0, 0}),
             StartsWith("test.rddl:14:7: in the CPF of 'heat(@back)' at step 6: the value is NaN"));
  CHECK_THAT(error({1, 1, 0}, {-0.5, 0}),
             StartsWith("test.rddl:14:36: in the CPF of 'heat(@front)' at step 6: "
                        "the variance of Normal must be finite and not negative, found -0.5"));
  CHECK_THAT(error({1, 1, 2}, {0, 0}), Contains("'hottest' is 2"));
  CHECK_THAT(error({1, 1}, {0, 0}, Error::Kind::Usage), Contains("a state has 3 values, found 2"));
  CHECK_THAT(error_from([] { value_of("max[0 / 0, 1]"); }),
             Contains("in the reward at step 0: the value is NaN"));
}

} // namespace
} // namespace gradplan
