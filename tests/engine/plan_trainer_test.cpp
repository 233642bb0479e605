#include "compiler/programs/simulation.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/probes.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// The training kernel's source and the simulation's.
std::string sources(const Backend& backend, const Model& model) {
  const Task task(checked_model(model), true);
  const auto trainer = Trainer::make({backend}, descent_job(task, {.plans = 32}));
  const Rollouts rollouts(backend, simulation_program(task.model(), task.dynamics()),
                          task.dynamics().action_encoding.size(), {32});
  return trainer->code().plan.source + rollouts.plan().source;
}

struct TrainerCase {
  kernel::Risk risk;
  bool multipliers;
  bool tied;
  Experiment experiment;
};

/// Between them, every risk, multipliers and tied scenarios, with lanes across plans and across samples.
const std::vector<TrainerCase> kTrainerCases{
    {kernel::Risk::Cvar, true, false, {.plans = 2, .samples = 70, .horizon = 6}},
    {kernel::Risk::MeanVariance,
     false,
     false,
     {.plans = 37, .horizon = 6, .checkpoints = true, .discount = 0.9}},
    {kernel::Risk::Entropic, false, false, {.samples = 70, .horizon = 6, .discount = 0.9}},
    {kernel::Risk::Mean, true, true, {.plans = 37, .horizon = 6}},
};

std::unique_ptr<Trainer> trainer_of(const Backend& backend, const Task& task, const TrainerCase& form) {
  const int multipliers = form.multipliers ? task.multipliers() : 0;
  TrainingJob job = descent_job(task.training({true, form.multipliers}).program,
                                task.slots().size() + multipliers, form.experiment);
  job.actions -= job.multipliers = multipliers;
  job.rule = kernel::Rule::Adam;
  job.objective = {static_cast<Objective::Kind>(form.risk), 0.1};
  job.tied = form.tied;
  return Trainer::make({backend}, job);
}

void check_form(const Backend& backend, const TrainerCase& form) {
  CAPTURE(form.risk);
  const Task task(checked_model(network(5)), true);
  REQUIRE(task.multipliers() > 0);
  const auto trained = [&](const Backend& where, int epochs) {
    const auto trainer = trainer_of(where, task, form);
    const int width = trainer->job().step_slots();
    load_plans(*trainer, form.experiment,
               Rows(form.experiment.plans, std::vector(std::size_t{6} * width, 0.25)));
    // A negative rate marks a multiplier.
    std::vector<double> rates(task.slots().size(), 0.01);
    rates.resize(width, -0.01);
    for (int plan = 0; plan < form.experiment.plans; ++plan) {
      set_rates(*trainer, plan, rates);
      trainer->settings().set(plan, kernel::Spread, 1);
    }
    train(*trainer, start_of(task), form.experiment.horizon, 0, epochs);
    Rows plans = read_plans(*trainer);
    plans[0].push_back(trainer->parameters().get(0, 0));
    return plans;
  };
  const Rows expected = trained(backend_of(DeviceKind::Reference), 4);
  CHECK(distance(expected, trained(backend_of(DeviceKind::Reference), 0)) > 0.01);
  CHECK(distance(trained(backend, 4), expected) < 1e-7);
}

} // namespace

TEST_CASE("Risks, multipliers and scenarios train on the CPU as on the reference", "[trainer]") {
  check_form(backend_of(DeviceKind::Cpu), GENERATE(from_range(kTrainerCases)));
}

TEST_CASE("Risks, multipliers and scenarios train on the GPU as on the reference", "[gpu][trainer]") {
  SKIP_WITHOUT_GPU();
  check_form(backend_of(DeviceKind::Gpu), GENERATE(from_range(kTrainerCases)));
}

TEST_CASE("NVRTC compiles risks, multipliers and scenarios", "[nvrtc][trainer]") {
  SKIP_IF(why_no_nvrtc());
  const Task task(checked_model(network(5)), true);
  const auto trainer = trainer_of(paper_gpu(Precision::F32), task, GENERATE(from_range(kTrainerCases)));
  CHECK(compile_for_gpu(trainer->code().plan.source, 90).starts_with("\177ELF"));
}

TEST_CASE("Source does not grow with the instance", "[trainer]") {
  const Backend backend = GENERATE(backend_of(DeviceKind::Cpu, Precision::F32), paper_gpu(Precision::F32));
  const auto size = [&](const Model& model) { return static_cast<double>(sources(backend, model).size()); };
  CHECK(size(network(400)) < 1.1 * size(network(40)));
  CHECK(size(workshop(400)) < 1.1 * size(workshop(40)));
}

TEST_CASE("Source does not change with real non-fluents", "[trainer]") {
  const Backend backend = GENERATE(backend_of(DeviceKind::Cpu, Precision::F32), paper_gpu(Precision::F32));
  const int tanks = GENERATE(2, 40);
  const std::string usual = sources(backend, network(tanks, 0.01, 0.1));
  CHECK((usual == sources(backend, network(tanks, 0.3, 0.3))));
  CHECK((usual == sources(backend, network(tanks, 1, 0))));
  CHECK((usual != sources(backend, network(tanks + 1, 0.01, 0.1))));
}

TEST_CASE("Training gives the same bits on any number of threads", "[trainer]") {
  const Task task(checked_model(network(23)), false);
  const Experiment experiment = GENERATE(Experiment{.plans = 70, .samples = 2}, Experiment{.samples = 500});
  const auto trained = [&](int threads) {
    const auto trainer =
        Trainer::make({backend_of(DeviceKind::Cpu, Precision::F32, threads)}, descent_job(task, experiment));
    load_plans(*trainer, experiment, random_plans(task, experiment), 0.01);
    // Nor may it matter how the epochs are cut into launches.
    train(*trainer, start_of(task), experiment.horizon, 0, threads);
    train(*trainer, start_of(task), experiment.horizon, threads, 6 - threads);
    return read_plans(*trainer);
  };
  const Rows alone = trained(1);
  CHECK(distance(alone, random_plans(task, experiment)) > 0.01);
  CHECK(distance(trained(2), alone) == 0);
  CHECK(distance(trained(3), alone) == 0);
}

TEST_CASE("A launch may look ahead less far than the job", "[trainer]") {
  const Task task(checked_model(network(23)), false);
  Experiment experiment = GENERATE(Experiment{.plans = 70, .samples = 2}, Experiment{.samples = 500});
  experiment.horizon = 7;
  Rows plans = random_plans(task, experiment);
  const auto trainer =
      Trainer::make({backend_of(DeviceKind::Cpu, Precision::F32)}, descent_job(task, experiment));
  load_plans(*trainer, experiment, plans);
  experiment.horizon = 2;
  train(*trainer, start_of(task), experiment.horizon, 0, 1);

  experiment.plans = 1;
  const std::vector<double> head(plans[0].begin(),
                                 plans[0].begin() + std::ptrdiff_t{2} * trainer->job().step_slots());
  const std::vector<double> gradient =
      gradients(backend_of(DeviceKind::Reference), task, experiment, {head})[0];
  std::ranges::transform(gradient, head, plans[0].begin(), std::plus());
  CHECK(distance(read_plans(*trainer)[0], plans[0]) < 1e-4);
}

TEST_CASE("A job that cannot fit is refused with the size that it needs", "[trainer]") {
  const Task task(checked_model(network(23)), false);
  const Backend backend = GENERATE(backend_of(DeviceKind::Cpu, Precision::F32), paper_gpu(Precision::F32));
  const auto trainer = Trainer::make({backend}, descent_job(task, {.plans = 1 << 20, .horizon = 1 << 16}));
  // 24 parameters a step and their moments, at 4 bytes each, are 12 TiB.
  CHECK_THAT(error_from([&] { trainer->load(); }, Error::Kind::Resource),
             Catch::Matches(".*needs 1258\\d{4} MiB.*"));
}

} // namespace gradplan::testing
