#include "runtime/mapping_choice.hpp"
#include "support/agreement.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

Mapping cpu_mapping(const Backend& backend, bool unrolled) {
  Mapping mapping;
  mapping.f64 = backend.f64;
  mapping.lanes = backend.device->info().vector_bytes / mapping.scalar_bytes();
  mapping.unrolled = unrolled;
  return mapping;
}

/// Unrolled programs are small. No count of plans or samples fills its last tile.
void check_cpu(Model (*problem)(int, bool), Precision precision, bool unrolled) {
  const Backend cpu = backend_of(DeviceKind::Cpu, precision);
  const int objects = unrolled ? 3 : 23;
  const Task task(checked_model(problem(objects, true)), false);
  Experiment experiment{.plans = 37, .samples = 2, .horizon = 14, .discount = 0.9, .sampling = 0.5};
  experiment.mapping = cpu_mapping(cpu, unrolled);
  check_episodes(cpu, task, experiment);
  check_against_interpreter(cpu, Task(checked_model(problem(objects, false)), false), experiment);
  experiment.checkpoints = cpu.f64;
  check_gradients(cpu, task, experiment);

  experiment.plans = 3;
  experiment.samples = 149;
  experiment.checkpoints = !cpu.f64;
  check_episodes(cpu, task, experiment);
  check_gradients(cpu, task, experiment);
}

Model tanks(int count, bool noisy) {
  return network(count, noisy ? 0.01 : 0);
}

} // namespace

TEST_CASE("The step program agrees with the interpreter", "[kernels]") {
  const auto problem = GENERATE(&tanks, &workshop);
  const Task task(checked_model(problem(GENERATE(3, 23), false)), false);
  check_against_interpreter(backend_of(DeviceKind::Reference), task, {.horizon = 14, .discount = 0.9});
}

TEST_CASE("Checkpoints leave a gradient as it is", "[kernels]") {
  const Task task(checked_model(network(5)), false);
  check_gradients(backend_of(DeviceKind::Reference), task,
                  {.samples = 3, .horizon = GENERATE(5, 8, 14), .checkpoints = true, .discount = 0.9});
}

TEST_CASE("The experiments reach the kernel forms and the events that they are for", "[kernels]") {
  const Task task(checked_model(network(23)), false);
  const Backend cpu = backend_of(DeviceKind::Cpu);
  const auto form = [&](const Experiment& experiment) {
    return Trainer::make({cpu}, descent_job(task, experiment))->code().form;
  };
  CHECK_FALSE(form({.plans = 37, .samples = 2}).shared_plan);
  CHECK(form({.plans = 3, .samples = 149}).shared_plan);
  CHECK_FALSE(form({.horizon = 14}).checkpoints);
  CHECK(form({.horizon = 14, .checkpoints = true}).checkpoints);

  const Experiment experiment{.plans = 37, .horizon = 14};
  const Rows totals =
      simulate(backend_of(DeviceKind::Reference), task, experiment, random_actions(task, experiment)).totals;
  for (const kernel::Result result : {kernel::Illegal, kernel::Broken, kernel::Alive}) {
    CHECK(std::ranges::any_of(totals, [&](const auto& row) { return row[result] != totals[0][result]; }));
  }
}

TEST_CASE("A prologue leaves a CPU's gradient as it is", "[kernels]") {
  check_prologue(backend_of(DeviceKind::Cpu));
}

TEST_CASE("Tiny steps in blocks leave a CPU's gradient as it is", "[kernels]") {
  check_tiny_steps(backend_of(DeviceKind::Cpu));
}

TEST_CASE("A CPU's tiled contractions agree with the reference", "[kernels]") {
  const Backend cpu = backend_of(DeviceKind::Cpu, Precision::F64);
  check_contractions(cpu, GENERATE(16, 23), cpu_mapping(cpu, false));
}

TEST_CASE("Looped CPU kernels agree with the reference on reals", "[kernels]") {
  check_cpu(tanks, GENERATE(Precision::F32, Precision::F64), false);
}

TEST_CASE("Unrolled CPU kernels agree with the reference on reals", "[kernels]") {
  check_cpu(tanks, Precision::F32, true);
}

TEST_CASE("Looped CPU kernels agree with the reference on discrete values", "[kernels]") {
  check_cpu(workshop, Precision::F32, false);
}

TEST_CASE("Unrolled CPU kernels agree with the reference on discrete values", "[kernels]") {
  check_cpu(workshop, Precision::F64, true);
}

} // namespace gradplan::testing
