#include "compiler/ir/step_evaluator.hpp"
#include "compiler/passes/unroll.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "engine/host_step.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreter.hpp"
#include "support/agreement.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/planning.hpp"
#include "support/random_programs.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Runs `check` on the programs of the first seeds.
template <class Check> void for_programs(unsigned count, bool constrained, const Check& check) {
  for (unsigned seed = 0; seed < seed_count(count); ++seed) {
    const std::string text = random_program(seed, constrained);
    INFO("seed " << seed << ":\n" << text);
    check(Task(checked_model(model_from(text)), constrained), Experiment{.discount = 0.5, .seed = seed});
  }
}

/// The function whose values a relaxed program computes, with no surrogate slopes.
Program without_surrogates(const Program& program) {
  return rewrite(program, [](Value node, std::vector<Value> operands) {
    return node->op == Op::Through ? operands[0] : rebuild(node, std::move(operands));
  });
}

void check_compiled(const Backend& backend, const Task& task, Experiment experiment) {
  experiment.plans = 3;
  check_against_interpreter(backend, task, experiment);
  check_gradients(backend, task, experiment);
}

/// Whether each row of `value` is 1 in a state under an action.
bool holds(Value value, std::span<const double> state, std::span<const double> action) {
  HostStep step({{}, {{Array::Record, 0, reduce(Op::All, value)}}});
  step.run(state, action);
  return step.record()[0] == 1;
}

} // namespace

TEST_CASE("Random programs lower to what the interpreter computes", "[property]") {
  const Backend reference = backend_of(DeviceKind::Reference);
  for_programs(300, true, [&](const Task& task, const Experiment& experiment) {
    check_against_interpreter(reference, task, experiment);
  });
}

TEST_CASE("Random programs keep their return when pruned and unrolled", "[property]") {
  const Backend reference = backend_of(DeviceKind::Reference);
  for_programs(100, false, [&](const Task& task, const Experiment& experiment) {
    const Rows actions = random_actions(task, experiment);
    const double expected = simulate(reference, task, experiment, actions).totals[0][kernel::Reward];
    const std::vector<double> start = start_of(task);
    for (const Program& program : {task.exact_step(), unroll(task.exact_step())}) {
      StepEvaluator evaluator(program);
      evaluator.start(start.data());
      double total = 0;
      for (int step = 0; step < experiment.horizon; ++step, evaluator.commit()) {
        std::vector<double> parameters;
        for (const PlanSlot& slot : task.slots()) {
          parameters.push_back(actions[0][step * task.dynamics().action_encoding.size() + slot.slot]);
        }
        std::array<double, kernel::kResultCount> results{};
        evaluator.bind(Array::Parameter, parameters.data());
        evaluator.run();
        evaluator.write(Array::Result, results.data());
        total += std::pow(experiment.discount, step) * results[kernel::Reward];
      }
      CHECK(total == Approx(expected).epsilon(1e-9).margin(1e-9));
    }
  });
}

TEST_CASE("Random programs have the gradient that finite differences give", "[property][gradient]") {
  const Backend reference = backend_of(DeviceKind::Reference);
  for_programs(60, false, [&](const Task& task, const Experiment& experiment) {
    const Rows plans = random_plans(task, experiment);
    const std::vector<double> start = start_of(task);
    for (const bool relax : {false, true}) {
      CAPTURE(relax);
      const Program step = without_surrogates(task.training({relax}).program);
      CHECK(distance(gradients(reference, step, start, experiment, plans)[0],
                     finite_differences(step, start, experiment, plans[0])) < 1e-4);
    }
    const std::vector<double> surrogate = gradients(reference, task, experiment, plans)[0];
    CHECK(std::ranges::all_of(surrogate, [](double slope) { return std::abs(slope) < 1e15; }));
  });
}

TEST_CASE("Random preconditions split into atoms and bounds that lose no legal action", "[property]") {
  for_programs(100, true, [&](const Task& with_invariants, Experiment experiment) {
    const Dynamics& dynamics = with_invariants.dynamics();
    const Condition& condition = dynamics.preconditions.at(0);
    Value atoms = condition.holds->graph->literal(1, 1, ValueKind::Bool);
    Value inside = atoms;
    for (const Atom& atom : split_into_atoms(condition)) {
      atoms = atoms & reduce(Op::All, ~atom.guard | atom.holds);
      inside = inside & reduce(Op::All, ~atom.guard | less_equal(0, atom.margin));
    }
    const Constraints constraints = analyse_constraints(dynamics, false);
    for (std::size_t i = 0; i < dynamics.actions.size(); ++i) {
      const Interval& now = constraints.bounds[i].now;
      const Value action = dynamics.actions[i];
      inside = inside & reduce(Op::All, less_equal(now.lower, action) & less_equal(action, now.upper));
    }
    experiment.plans = 8;
    experiment.horizon = 1;
    const std::vector<double> start = start_of(with_invariants);
    for (const std::vector<double>& action : random_actions(with_invariants, experiment)) {
      CHECK(holds(equal(atoms, condition.holds), start, action));
      CHECK(holds(~condition.holds | inside, start, action));
    }
  });
}

TEST_CASE("Random programs are given a legal action whenever one is easy to find", "[property]") {
  for_programs(40, true, [&](const Task& task, Experiment experiment) {
    const Model model = model_from(random_program(experiment.seed, true));
    Interpreter interpreter(task.model());
    const auto is_legal = [&](std::span<const double> action) {
      return !interpreter.broken_precondition(model.initial_state(), action);
    };
    experiment.plans = 20;
    experiment.horizon = 1;
    std::vector<double> action = task.model().default_action;
    for (const std::vector<double>& encoded : random_actions(task, experiment)) {
      if (!is_legal(action)) {
        task.dynamics().action_encoding.decode(encoded, action);
      }
    }
    if (is_legal(action)) {
      PlanOptions options = cpu_options(Mode::Offline, 20);
      options.execution.device = DeviceKind::Reference;
      options.plans = 2;
      CHECK(is_legal(Planner(model, options).act(0, model.initial_state())));
    }
  });
}

TEST_CASE("Random programs compile for the CPU to what the interpreter computes", "[property][kernels]") {
  const Backend cpu = backend_of(DeviceKind::Cpu);
  for_programs(4, true, [&](const Task& task, const Experiment& experiment) {
    check_compiled(cpu, task, experiment);
  });
}

TEST_CASE("Random programs compile for the GPU to what the interpreter computes", "[gpu][property]") {
  SKIP_WITHOUT_GPU();
  const Backend gpu = backend_of(DeviceKind::Gpu);
  for_programs(3, true, [&](const Task& task, Experiment experiment) {
    experiment.mapping = gpu_mapping(gpu, 3, 4, 8 << (experiment.seed % 3), false);
    check_compiled(gpu, task, experiment);
  });
}

} // namespace gradplan::testing
