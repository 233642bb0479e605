#include "parser/limits.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

namespace gradplan {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using testing::error_from;
using testing::model_of;

constexpr const char* bins = R"(
  types { bin : object; lid : {@open, @shut}; door : {@shut, @ajar}; none : object; };
  pvariables {
    SIZE(bin) : { non-fluent, real, default = 1.0 };
    count : { state-fluent, int, default = 0 };
    top : { state-fluent, lid, default = @open };
    gust : { interm-fluent, real };
    pushed : { interm-fluent, real };
    doubled : { derived-fluent, int };
    seen : { observ-fluent, bool };
    push : { action-fluent, real, default = 0.0 };
  };
  cpfs { count' = count; top' = top; gust = Normal(0, 1); pushed = push; doubled = 2 * count; seen = true; };
)";

Model bin_model(const std::string& sections) {
  return model_of(bins + sections, "objects { bin : {b1, b2, b3}; };");
}

/// The type of the left side of `(expression) == (expression)`.
ValueKind kind_of(const std::string& expression) {
  const Model model = bin_model("reward = (" + expression + ") == (" + expression + ");");
  const CheckedModel& checked = *checked_model(model);
  return checked[checked[checked.reward].arguments[0]].type.kind;
}

std::string domain_error(const std::string& sections, Error::Kind kind = Error::Kind::Input) {
  return error_from([&] { model_of(sections); }, kind);
}

TEST_CASE("expressions have the narrowest type that holds them", "[model]") {
  for (const char* text :
       {"count > 1", "Bernoulli(0.5)", "KronDelta(true)", "if (true) then true else false"}) {
    CHECK(kind_of(text) == ValueKind::Bool);
  }
  for (const char* text :
       {"true + true", "-true", "round[push]", "sgn[push]", "max[count, true]", "pow[count, 2]", "Poisson(1)",
        "sum_{?b : bin} true", "if (true) then true else 2", "count.default"}) {
    CHECK(kind_of(text) == ValueKind::Int);
  }
  for (const char* text :
       {"4 / 2", "1.", "1e3", "count * push", "pow[2, -1]", "pow[2, count]", "avg_{?b : bin} 1"}) {
    CHECK(kind_of(text) == ValueKind::Real);
  }
  for (const char* text :
       {"top", "$b1", "b2", "argmin_{?b : bin} SIZE(?b)", "if (true) then @shut else top"}) {
    CHECK(kind_of(text) == ValueKind::Object);
  }
}

TEST_CASE("mistakes in an expression are named", "[model]") {
  const auto [reward, message] = GENERATE(table<std::string, std::string>({
      {"cuont", "'cuont' is not declared in pvariables; did you mean 'count'?"},
      {"count-1", "put spaces around a minus"},
      {"normal(0, 1)", "did you mean 'Normal'?"},
      {"SIZE", "'SIZE' takes 1 argument, found 0"},
      {"SIZE(top)", "must be a value of type 'bin', found a value of type 'lid'"},
      {"sum_{?bin : bin} SIZE(?bim)", "'?bim' is not bound here; did you mean '?bin'?"},
      {"(sum_{?b : bin} 1) + SIZE(?b)", "'?b' is not bound here"},
      {"sum_{?b : bin, ?b : bin} 1", "'?b' is listed twice"},
      {"summ_{?b : bin} 1", "unknown aggregation 'summ'; did you mean 'sum'?"},
      {"max_{?n : none} 1", "the type 'none' has no objects"},
      {"SIZE(argmax_{?a : bin, ?b : bin} 1)", "takes exactly 1 variable"},
      {"sqrt(2)", "takes its arguments in [ ], not ( )"},
      {"SIZE[b1]", "takes its arguments in ( ), not [ ]"},
      {"sqr[2]", "did you mean 'sqrt'?"},
      {"min[1, 2, 3]", "'min' takes 2 arguments, found 3"},
      {"mod[push, 2]", "must be an int, found a real"},
      {"if (count) then 1 else 0", "the condition of 'if' must be a bool, found an int"},
      {"true ^ count", "must be a bool"},
      {"top + 1", "must be a number"},
      {"top < @shut", "must be a number"},
      {"top == 1", "must be a value of type 'lid', found an int"},
      {"top == @ajar", "'@ajar' is not a value of type 'lid', but of 'door'"},
      {"@shut == @shut", "could be of type 'lid' or 'door'"},
      {"top", "the reward must be a number"},
      {"push'", "takes no prime"},
      {"seen", "is an observation"},
      {"switch (top) { case @open : 1 }", "no case for '@shut'"},
      {"switch (top) { case @open : 1, case @open : 2, default : 3 }", "'@open' is given twice"},
      {"switch (count) { default : 1 }", "needs an enum or object value"},
      {"top == Discrete(lid, 0.5, 0.5)", "expected Discrete(type, @value : probability, ...)"},
      {"top == Discrete(lid, @open : otherwise, @shut : 1)", "only be the last"},
      {"top == Discrete(lid, @open : Uniform(0, 1), @shut : otherwise)", "itself drawn"},
      {"SIZE(_)", "'_' stands only for"},
      {"Bernoulli(count = 1)", "equality is written '=='"},
      {"sum_{?b : bin} Dirichlet[?b](1)", "expected a vector"},
      {"sum_{?b : bin} inverse[row=?b, col=?b][1]", "two different variables"},
      {"det_{?b : bin, ?l : lid} 1", "needs a square matrix, found 3 by 2"},
      {"Dirichlet(lid, 2)", "vector types are not supported"},
  }));
  CHECK_THAT(error_from([text = reward] { bin_model("reward = " + text + ";"); }), Contains(message));
}

TEST_CASE("mistakes in declarations and heads are named", "[model]") {
  const std::string x = "pvariables { x : { state-fluent, int, default = 0 }; }; reward = 0; ";
  CHECK_THAT(domain_error(x), Contains("'x' has no CPF"));
  CHECK_THAT(domain_error(x + "cpfs { x = 1; };"), Contains("defines x', with a prime"));
  CHECK_THAT(domain_error(x + "cpfs { x' = 1; x' = 2; };"), Contains("already has a CPF"));
  CHECK_THAT(domain_error(x + "cpfs { x' = x / 2; };"),
             Contains("the value of 'x' must be an int, found a real"));
  CHECK_THAT(domain_error(x + "pvariables { x : { non-fluent, int }; };"),
             Contains("already declared on line 1"));
  CHECK_THAT(domain_error("pvariables { x : { state_fluent, int }; };"),
             Contains("did you mean 'state-fluent'?"));
  CHECK_THAT(domain_error("pvariables { x : { non-fluent, rael }; };"), Contains("did you mean 'real'?"));
  CHECK_THAT(domain_error("types { a : object; b : a; };"), Contains("subtypes are not supported"));
  CHECK_THAT(domain_error("types { a : {@4..@1}; };"), Contains("a range runs upwards"));
  CHECK_THAT(domain_error(""), Contains("the domain has no reward"));
}

TEST_CASE("several errors come in the order of the text", "[model]") {
  const std::string report = domain_error("termination { 1; };\nreward = unknown;");
  CHECK_THAT(report, StartsWith("test.rddl:1:26: a condition must be a bool, found an int\n"));
  CHECK_THAT(report, Contains("\ntest.rddl:2:10: 'unknown' is not declared in pvariables\n"
                              "  reward = unknown;\n"
                              "           ^~~~~~~"));
}

TEST_CASE("CPFs are ordered by what they read, and a cycle names its members", "[model]") {
  const std::string head =
      "pvariables { a : { state-fluent, real, default = 0 }; b : { state-fluent, real, default = 0 };"
      "c : { interm-fluent, real, level = 9 }; }; reward = 0;\n";
  const Model model = model_of(head + "cpfs { a' = b'; b' = c + a; c = b; };");
  std::string order;
  for (const Cpf& cpf : checked_model(model)->cpfs) {
    order += checked_model(model)->fluents[cpf.fluent].name;
  }
  CHECK(order == "cba");
  CHECK_THAT(domain_error(head + "cpfs { a' = b'; b' = c; c = b' + 1; };"),
             StartsWith("test.rddl:2:17: ") && Contains("first: b' -> c -> b'\n"));
}

TEST_CASE("state-action-constraints are preconditions if they can see an action", "[model]") {
  const Model model =
      bin_model("reward = 0; state-action-constraints { push > 0; doubled > 0; pushed > 0; };");
  CHECK(checked_model(model)->preconditions.size() == 2);
  CHECK(checked_model(model)->invariants.size() == 1);
}

TEST_CASE("conditions read only what is known when they apply", "[model]") {
  const auto error = [](const std::string& section) {
    return error_from([&] { bin_model("reward = 0; " + section); });
  };
  CHECK_THAT(error("state-invariants { pushed > 0; };"),
             Contains("cannot read an action, as it does through 'pushed'"));
  CHECK_THAT(error("action-preconditions { push < gust; };"), Contains("cannot depend on a random draw"));
  CHECK_THAT(error("termination { count' > 0; };"), Contains("cannot read the next state"));
  CHECK_THAT(error("termination { gust > 0; };"),
             Contains("cannot read the step's draws, as it does through 'gust'"));
}

TEST_CASE("a section inside another is reported as misplaced, and not as missing", "[model]") {
  const auto error = [](const std::string& domain, const std::string& instance = "") {
    return error_from(
        [&] { model_of("pvariables { x : { state-fluent, int, default = 0 }; };\n" + domain, instance); });
  };
  CHECK_THAT(error("cpfs { x' = x; reward = x; };"), StartsWith("test.rddl:2:16: 'reward' is misplaced") &&
                                                         Contains("closes 'cpfs'") && !Contains("no reward"));
  CHECK_THAT(error("cpfs { x' = x; }; termination { reward = x; };"),
             StartsWith("test.rddl:2:33: 'reward' is misplaced"));
  CHECK_THAT(error("reward = 0; cpfs { x' = x; termination { x > 1; }; };"),
             StartsWith("test.rddl:2:28: 'termination' is misplaced"));
  CHECK_THAT(error("reward = 0; cpfs { x' = x; };", "init-state { horizon = 3; };"),
             Contains("'horizon' is misplaced") && Contains("closes 'init-state'") &&
                 !Contains("no horizon"));
}

TEST_CASE("an aggregation that extends over another with the same variable is warned about", "[model]") {
  const Model swallowed = bin_model("reward = sum_{?b : bin}[SIZE(?b)] + sum_{?b : bin}[SIZE(?b)];");
  REQUIRE(swallowed.warnings().size() == 1);
  CHECK_THAT(swallowed.warnings()[0], Contains("'?b' is bound again") && Contains("write (sum_{...} ...)"));
  CHECK(bin_model("reward = (sum_{?b : bin}[SIZE(?b)]) + sum_{?b : bin}[SIZE(?b)];").warnings().empty());
}

TEST_CASE("switch and Discrete list their cases in declaration order", "[model]") {
  const Model model =
      bin_model("reward = switch (Discrete(bin, b3 : 0.75, b1 : 0.25)) { case b2 : 7, default : 9 };");
  const CheckedModel& checked = *checked_model(model);
  const std::vector<ExprId>& cases = checked[checked.reward].arguments;
  REQUIRE(cases.size() == 4);
  CHECK(checked[cases[2]].value == 7);
  CHECK(cases[1] == cases[3]);
  std::vector<double> probabilities;
  for (const ExprId id : checked[cases[0]].arguments) {
    probabilities.push_back(checked[id].value);
  }
  CHECK(probabilities == std::vector<double>{0.25, 0, 0.75});
}

TEST_CASE("past a stated limit, loading stops at once", "[model]") {
  const std::string wide = "types { n : {@1..@30000}; }; ";
  const auto refusal = [&](const std::string& sections) {
    return domain_error(wide + sections, Error::Kind::Resource);
  };
  CHECK_THAT(refusal("pvariables { x(n, n) : { state-fluent, bool, default = false }; };"),
             Contains("'x' has too many ground fluents"));
  CHECK_THAT(refusal("pvariables { X(n, n, n, n, n) : { non-fluent, bool, default = false }; };"),
             Contains("'X' has too many ground fluents"));
  CHECK_THAT(refusal("reward = sum_{?a : n, ?b : n, ?c : n} 1;"), Contains("too many aggregation terms"));
  CHECK_THAT(refusal("reward = det_{?a : n, ?b : n} 1;"), Contains("too many rows or columns"));
  CHECK_THAT(refusal("types { m : {@1..@2000000000}; };"), Contains("too many objects"));
  CHECK_THAT(error_from([] { model_of("reward = 0;", "horizon = 1e12;"); }, Error::Kind::Resource),
             Contains("the horizon is too long"));
  const std::string blank(limits::file_bytes + 1, ' ');
  CHECK_THAT(error_from([&] { testing::model_from(blank); }, Error::Kind::Resource),
             Contains("the limit is 64 MiB"));
}

TEST_CASE("a sparse network takes memory for its edges, not its pairs", "[model]") {
  const Model model = model_of("types { n : {@1..@30000}; };"
                               "pvariables { EDGE(n, n) : { non-fluent, bool, default = false }; };"
                               "reward = sum_{?a : n, ?b : n} EDGE(?a, ?b);",
                               "non-fluents { EDGE(@30000, @2); };");
  const Fluent& edge = checked_model(model)->fluents[0];
  CHECK(edge.size == 900'000'000);
  CHECK(edge.assigned == std::vector<std::pair<std::int64_t, double>>{{899'970'001, 1}});
}

} // namespace
} // namespace gradplan
