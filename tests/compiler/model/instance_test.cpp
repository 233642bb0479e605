#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <cmath>

namespace gradplan {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using testing::error_from;
using testing::model_from;
using testing::model_of;

constexpr const char* pumps = R"(
  types { pump : object; gear : {@low, @high}; };
  pvariables {
    PIPE(pump, pump) : { non-fluent, bool, default = false };
    RATE : { non-fluent, real, default = 1 };
    load(pump, gear) : { state-fluent, real, default = 0.5 };
    wear : { state-fluent, int, default = -3 };
    on(pump) : { state-fluent, bool, default = true };
    shift(pump) : { action-fluent, gear, default = @high };
    alarm : { observ-fluent, bool };
  };
  cpfs { load'(?p, ?g) = load(?p, ?g); wear' = wear; on'(?p) = on(?p); alarm = wear' > 0; };
  reward = RATE;)";

Model pump_model(const std::string& sections) {
  return model_of(pumps, "objects { pump : {p1, p2}; }; " + sections);
}

std::vector<double> values(std::span<const double> span) {
  return {span.begin(), span.end()};
}

TEST_CASE("an instance fills the flat vectors row-major", "[model]") {
  const Model model =
      pump_model("init-state { load(p2, @low) = -1e-1; load($p1, high) = 2; ~on(p1); wear = 4.0; };"
                 "horizon = 7; discount = .9; max-nondef-actions = 1;");
  CHECK(values(model.initial_state()) == std::vector<double>{0.5, 2, -0.1, 0.5, 4, 0, 1});
  CHECK(values(model.default_action()) == std::vector<double>{1, 1});
  CHECK(model.horizon() == 7);
  CHECK(model.discount() == 0.9);
  CHECK(checked_model(model)->max_nondef_actions == 1);
  CHECK(model.warnings().empty());
}

TEST_CASE("ground names and positions translate both ways", "[model]") {
  const Model model = pump_model("");
  REQUIRE(model.size(Vector::State) == 7);
  for (std::size_t i = 0; i < model.size(Vector::State); ++i) {
    CHECK(model.index(Vector::State, model.name(Vector::State, i)) == i);
  }
  CHECK(model.name(Vector::State, 2) == "load(p2,@low)");
  CHECK(model.name(Vector::Observation, 0) == "alarm");
  CHECK(model.index(Vector::State, "load(p2, high)") == 3);
  CHECK(model.kind(Vector::State, 4) == ValueKind::Int);
  CHECK(model.value_names(Vector::Action, 1)[1] == "@high");
  CHECK(model.value_names(Vector::State, 0).empty());

  const auto lookup = [&](const char* name) {
    return error_from([&] { std::ignore = model.index(Vector::State, name); });
  };
  CHECK_THAT(lookup("laod(p1,@low)"), Contains("did you mean 'load'?"));
  CHECK_THAT(lookup("load(p1,@hihg)"), Contains("did you mean '@high'?"));
  CHECK_THAT(lookup("load(p1)"), Contains("takes 2 arguments"));
  CHECK_THAT(lookup("shift(p1)"), Contains("there is no state fluent"));
  CHECK_THAT(error_from([&] { std::ignore = model.name(Vector::Action, 2); }, Error::Kind::Usage),
             Contains("no position 2"));
}

TEST_CASE("non-fluents keep only what differs from the default, in order", "[model]") {
  const Model model = pump_model(
      "non-fluents { PIPE(p2, p1); PIPE(p1, p2) = true; ~PIPE(p1, p1); RATE = 2; RATE = neg-inf; };");
  const std::vector<Fluent>& fluents = checked_model(model)->fluents;
  CHECK(fluents[0].assigned == std::vector<std::pair<std::int64_t, double>>{{1, 1}, {2, 1}});
  CHECK(fluents[0].value_at(3) == 0);
  CHECK(fluents[1].value_at(0) == -INFINITY);
  REQUIRE(model.warnings().size() == 1);
  CHECK_THAT(model.warnings()[0], Contains("replaces the value that 'RATE' was given"));
}

TEST_CASE("an action in init-state is ignored with a warning", "[model]") {
  const Model model = pump_model("init-state { shift(p1) = @low; };");
  CHECK(model.default_action()[0] == 1);
  REQUIRE(model.warnings().size() == 1);
  CHECK_THAT(model.warnings()[0], Contains("'shift' is an action"));
}

TEST_CASE("a horizon may be open", "[model]") {
  CHECK_FALSE(pump_model("horizon = pos-inf;").horizon());
  const Model model = pump_model("horizon = terminate-when (wear > 2);");
  CHECK_FALSE(model.horizon());
  CHECK(checked_model(model)->terminations.size() == 1);
}

TEST_CASE("mistakes in an instance are named", "[model]") {
  const auto [sections, message] = GENERATE(table<std::string, std::string>({
      {"non-fluents { RAET = 2; };", "'RAET' is not declared in pvariables; did you mean 'RATE'?"},
      {"non-fluents { PIPE(p1); };", "'PIPE' takes 2 arguments, found 1"},
      {"non-fluents { PIPE(p1, p3); };", "'p3' is not a value of type 'pump'"},
      {"non-fluents { PIPE(p1, @low); };", "but of 'gear'"},
      {"non-fluents { RATE = 1e999; };", "outside the range"},
      {"non-fluents { wear = 1; };", "set it in init-state"},
      {"init-state { RATE = 1; };", "set it under non-fluents"},
      {"init-state { wear = 1.5; };", "'wear' holds an int, found '1.5'"},
      {"init-state { on(p1) = True; };", "did you mean 'true'?"},
      {"init-state { ~on(p1) = true; };", "either '~' or a value"},
      {"objects { pump : {p1}; };", "'p1' is listed twice"},
      {"objects { gear : {top}; };", "'gear' is an enum"},
      {"objects { pumps : {p3}; };", "did you mean 'pump'?"},
      {"horizon = 2.5;", "horizon must be a whole number"},
      {"horizon = 0;", "of at least 1"},
      {"// horizon\n", "the instance has no horizon"},
      {"discount = 1.5;", "from 0 to 1"},
      {"max-nondef-actions = -1;", "max-nondef-actions must be a whole number"},
      {"non-fluents = elsewhere;", "no non-fluents block called 'elsewhere'"},
  }));
  CHECK_THAT(error_from([text = sections] { pump_model(text); }), Contains(message));
}

TEST_CASE("blocks come in any order, from any file, and instances are chosen by name", "[model]") {
  const std::vector<Source> sources = {{.name = "instances.txt", .text = R"(
        instance small { horizon = 1; non-fluents = one; domain = d; }
        instance large { horizon = 2; non-fluents = two; domain = d; init-state { }; }
        non-fluents one { objects { t : {a}; }; }
        non-fluents two { objects { t : {a, b}; }; non-fluents { }; })"},
                                       {.name = "domain.txt", .text = R"(
        domain d {
          reward = 0;
          cdfs { x'(?t) = x(?t); };
          pvariables { x(t) : { state-fluent, int, default = 0 }; };
          types { t : object; };
          requirements { concurrent }
        })"}};
  const Model small = Model::parse(sources, {.instance = "small"});
  CHECK(small.size(Vector::State) == 1);
  CHECK(small.warnings().empty());

  const Model last = Model::parse(sources);
  CHECK(last.instance_name() == "large");
  CHECK(last.size(Vector::State) == 2);
  CHECK_THAT(last.warnings()[0], StartsWith("instances.txt:3:18: using the last of 2 instances"));

  CHECK_THAT(error_from([&] { Model::parse(sources, {.instance = "huge"}); }, Error::Kind::Usage),
             Contains("only 'small', 'large'"));
  CHECK_THAT(error_from([&] { Model::parse({sources[0]}); }), Contains("no domain block called 'd'"));
  CHECK_THAT(error_from([&] { Model::parse({sources[1]}); }), Contains("no instance block"));
}

TEST_CASE("the only domain is used even if it is misnamed", "[model]") {
  const Model model = model_from("domain a { reward = 0; } instance i { domain = b; horizon = 1; }");
  CHECK(model.domain_name() == "a");
  CHECK_THAT(model.warnings()[0], Contains("no domain block called 'b'; using 'a'"));
}

TEST_CASE("a file that cannot be read is an input error", "[model]") {
  CHECK_THAT(error_from([] { Model::load({"no/such.rddl"}); }), StartsWith("no/such.rddl:1:1: cannot read"));
  CHECK_THAT(error_from([] { Model::load({"."}); }), Contains("cannot read"));
}

} // namespace
} // namespace gradplan
