// libFuzzer target: any bytes must give a model or a clear refusal, and a small model must step.
// Build and run it with scripts/fuzz.
#include "compiler/model/check.hpp"
#include "compiler/model/dense_terms.hpp"
#include "compiler/model/ground_names.hpp"
#include "runtime/reference/interpreter.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace {

using namespace gradplan;

void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

/// What the later passes rely on.
void check_invariants(const CheckedModel& model) {
  for (ExprId id = 0; id < std::ssize(model.expressions); ++id) {
    const Expr& expr = model[id];
    require(
        std::ranges::all_of(expr.arguments, [&](ExprId argument) { return argument >= 0 && argument < id; }));
    require((expr.type.kind == ValueKind::Object) == (expr.type.object_type >= 0));
  }
  const GroundNames names(model);
  if (const std::size_t size = names.size(Vector::State); size > 0) {
    const FluentId last = names.fluent_at(Vector::State, size - 1);
    require(names.index(Vector::State, model.ground_name(last, model.fluents[last].size - 1)) == size - 1);
  }
}

bool is_small(const CheckedModel& model) {
  return std::ranges::all_of(model.types, [](const ObjectType& type) { return type.objects.size() <= 20; }) &&
         std::ranges::all_of(model.fluents, [](const Fluent& fluent) { return fluent.size <= 1000; }) &&
         limit_dense_terms(model, Diagnostics(model.sources)) <= 10'000;
}

void run_two_steps(const CheckedModel& model) {
  Interpreter interpreter(model);
  std::vector<double> state = model.initial_state;
  for (int step = 0; step < 2; ++step) {
    interpreter.broken_precondition(state, model.default_action);
    state = interpreter.step(state, model.default_action, step, step).next;
    interpreter.broken_invariant(state);
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const CheckedModel model = check_sources({{.name = "fuzz.rddl", .text = std::string(data, data + size)}});
    check_invariants(model);
    if (is_small(model)) {
      run_two_steps(model);
    }
  } catch (const Error& error) {
    require(error.kind() == Error::Kind::Input || error.kind() == Error::Kind::Resource);
    require(std::string_view(error.what()).starts_with("fuzz.rddl:"));
  }
  return 0;
}
