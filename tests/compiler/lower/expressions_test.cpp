#include "support/expressions.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>

#include <cmath>
#include <numbers>

namespace gradplan::testing {
namespace {

using std::numbers::pi;
using Known = std::vector<std::pair<std::string, double>>;

void check_known(const Execution& execution, const Known& known) {
  const Context context{"t : {@a, @b, @c}; pair : {@l, @r};",
                        R"(W(t) : { non-fluent, real, default = 0.0 };
         n : { state-fluent, int, default = 7 };
         h : { state-fluent, real, default = 0.5 };
         no : { state-fluent, bool, default = false };
         v(t) : { state-fluent, real, default = 0.0 };
         spd(t, t) : { state-fluent, real, default = 0.0 };
         skew(t, t) : { state-fluent, real, default = 0.0 };
         tall(t, pair) : { state-fluent, real, default = 0.0 };
         factor(t, t) : { interm-fluent, real };
         undone(t, t) : { interm-fluent, real };
         flat(t, t) : { interm-fluent, real };
         fitted(t, pair) : { interm-fluent, real };)",
                        R"(n' = n; h' = h; no' = no; v'(?i) = v(?i);
         spd'(?i, ?j) = spd(?i, ?j); skew'(?i, ?j) = skew(?i, ?j); tall'(?i, ?j) = tall(?i, ?j);
         factor(?i, ?j) = cholesky[row=?i, col=?j][spd(?i, ?j)];
         undone(?i, ?j) = inverse[row=?i, col=?j][skew(?i, ?j)];
         flat(?i, ?j) = pinverse[row=?i, col=?j][(?i ~= @c) * 2 * h];
         fitted(?i, ?j) = pinverse[row=?i, col=?j][tall(?i, ?j)];)",
                        R"(non-fluents { W(@a) = 3; W(@c) = 1; };
         init-state {
           v(@a) = 4; v(@c) = 4;
           spd(@a, @a) = 4; spd(@a, @b) = 2; spd(@b, @a) = 2; spd(@b, @b) = 10; spd(@c, @c) = 25;
           skew(@a, @b) = 2; skew(@b, @a) = 4; skew(@b, @b) = 1; skew(@c, @c) = 5;
           tall(@a, @l) = 1; tall(@b, @l) = 1; tall(@c, @r) = 4;
         };)"};
  std::vector<std::string> expressions;
  std::ranges::transform(known, std::back_inserter(expressions), &Known::value_type::first);
  const std::vector<Moments> found = sample_expressions(execution, context, expressions);
  const double tolerance = execution.precision == Precision::F64 ? 1e-13 : 2e-6;
  for (std::size_t i = 0; i < known.size(); ++i) {
    CAPTURE(known[i].first, execution.device, execution.precision);
    CHECK(found[i].mean == Approx(known[i].second).epsilon(tolerance).margin(tolerance));
  }
}

void check_expressions(const Execution& execution) {
  const double e = std::numbers::e;
  // clang-format off
  check_known(execution, {
      {"n / 2", 3.5}, {"div[-n, 2]", -4}, {"div[n, -2]", -4}, {"div[3 * n, n]", 3}, {"mod[-n, 2]", 1},
      {"mod[n, -2]", -1}, {"mod[7 * n, n]", 0}, {"fmod[-n - h, 2]", 0.5}, {"fmod[n + h, -2]", -0.5},
      {"round[h]", 0}, {"round[1 + h]", 2}, {"round[-2 - h]", -2}, {"floor[-h]", -1}, {"ceil[-h]", 0},
      {"sgn[-h]", -1}, {"sgn[h - h]", 0}, {"pow[n, 2]", 49}, {"pow[-2, n]", -128}, {"pow[h, -2]", 4},
      {"pow[h - h, 0]", 1}, {"pow[4, h]", 2}, {"ln[h]", -std::numbers::ln2}, {"log[8, h]", -3},
      {"hypot[6 * h, -4]", 5}, {"exp[2 * h]", e}, {"acos[h]", pi / 3}, {"asin[h]", pi / 6},
      {"atan[2 * h]", pi / 4}, {"tan[atan[n]]", 7}, {"sinh[2 * h]", (e - 1 / e) / 2},
      {"cosh[2 * h]", (e + 1 / e) / 2}, {"tanh[h]", (e - 1) / (e + 1)}, {"gamma[n]", 720},
      {"gamma[-h]", -2 * std::sqrt(pi)}, {"lngamma[h]", std::log(pi) / 2},

      {"avg_{?i : t} v(?i)", 8.0 / 3}, {"avg_{?i : t, ?j : pair} tall(?i, ?j)", 1},
      {"W(argmax_{?i : t} v(?i))", 3}, {"W(argmin_{?i : t} -v(?i))", 3}, {"(argmin_{?i : t} v(?i)) == @b", 1},
      {"(argmax_{?i : t} ln[-h - abs[v(?i)]]) == @a", 1},

      {"factor(@a, @a)", 2}, {"factor(@b, @a)", 1}, {"factor(@a, @b)", 0}, {"factor(@b, @b)", 3},
      {"undone(@a, @a)", -0.125}, {"undone(@a, @b)", 0.25}, {"undone(@b, @a)", 0.5}, {"undone(@c, @c)", 0.2},
      {"flat(@c, @a)", 1.0 / 6}, {"flat(@a, @c)", 0}, {"fitted(@b, @l)", 0.5}, {"fitted(@c, @r)", 0.25},
      {"det_{?i : t, ?j : t} skew(?i, ?j)", -40}, {"det_{?i : t, ?j : t} v(?i) * v(?j)", 0},

      // A guard hides what is infinite or not a number, on whichever side it stands.
      {"no * ln[-h]", 0}, {"ln[-h] * no", 0}, {"if (no) then ln[-h] else 2", 2}, {"v(@b) * (1 / v(@b))", 0},
      {"sum_{?i : t} W(?i) * (1 / v(?i))", 1}, {"sum_{?i : t} (1 / v(?i)) * W(?i)", 1},
  });
  // clang-format on
}

} // namespace

TEST_CASE("Functions, aggregations and matrices have their defined values", "[lower]") {
  check_expressions(GENERATE(on(DeviceKind::Reference, Precision::F64), on(DeviceKind::Cpu, Precision::F64),
                             on(DeviceKind::Cpu, Precision::F32)));
}

TEST_CASE("Functions, aggregations and matrices have their defined values on the GPU", "[gpu][lower]") {
  SKIP_WITHOUT_GPU();
  check_expressions(on(DeviceKind::Gpu, GENERATE(Precision::F32, Precision::F64)));
}

} // namespace gradplan::testing
