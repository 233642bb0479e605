#include "support/device_groups.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

using Speeds = std::vector<double>;

struct Form {
  const char* name;
  Experiment experiment;
  kernel::Risk risk = kernel::Risk::Mean;
  bool tied = false;
};

const std::vector<Form> kForms{
    {"samples of one plan", {.samples = 70, .horizon = 6}, kernel::Risk::Cvar},
    {"fewer samples than shards", {.samples = 2, .horizon = 6}, kernel::Risk::Cvar},
    {"plans or their samples", {.plans = 2, .samples = 70, .horizon = 6}, kernel::Risk::Cvar},
    {"plans", {.plans = 37, .horizon = 6}},
    {"scenarios", {.plans = 37, .horizon = 6}, kernel::Risk::Mean, true},
};

/// Goes through everything that a search does to a trainer, with multipliers and Adam.
Rows trained(const Devices& devices, const Task& task, const Form& form, int epochs = 3) {
  const Experiment& experiment = form.experiment;
  TrainingJob job =
      descent_job(task.training({true, true}).program, task.slots().size() + task.multipliers(), experiment);
  job.actions -= job.multipliers = task.multipliers();
  job.rule = kernel::Rule::Adam;
  job.objective = {static_cast<Objective::Kind>(form.risk), 0.3};
  job.tied = form.tied;
  const auto made = Trainer::make(devices, job);
  Trainer& trainer = *made;
  trainer.load();
  train(trainer, start_of(task), 1, 0, 1);
  trainer.clear();

  load_plans(trainer, experiment,
             Rows(experiment.plans, std::vector(std::size_t{6} * job.step_slots(), 0.25)));
  for (int plan = 0; plan < experiment.plans; ++plan) {
    std::vector<double> rates(task.slots().size(), 0.01 + 0.001 * plan);
    rates.resize(job.step_slots(), -0.01);
    set_rates(trainer, plan, rates);
    trainer.settings().set(plan, kernel::Spread, 1);
  }
  train(trainer, start_of(task), 6, 0, epochs);
  train(trainer, start_of(task), 6, epochs, epochs);
  trainer.copy(experiment.plans - 1, 0);
  for (const auto part : {ParameterStore::FirstMoments, ParameterStore::SecondMoments}) {
    TiledArray& moments = trainer.array(part);
    moments.fill(experiment.plans / 2, 0, moments.slots(), 0);
  }
  trainer.settings().set(experiment.plans / 2, kernel::Age, 0);
  for (const auto part :
       {ParameterStore::Parameters, ParameterStore::FirstMoments, ParameterStore::SecondMoments}) {
    if (TiledArray& rows = trainer.array(part); rows.slots() > 0) {
      rows.move_back(job.slot_of(1), job.slot_of(0), job.slot_of(6) - job.slot_of(1));
    }
  }
  train(trainer, start_of(task), 6, 2 * epochs, epochs);
  Rows plans = read_plans(trainer);
  plans[0].push_back(trainer.parameters().get(0, 0));
  return plans;
}

void check_shards(DeviceKind kind, const Form& form, const std::vector<Speeds>& groups) {
  CAPTURE(form.name);
  const Task task(checked_model(network(5)), true);
  const Rows alone = trained({backend_of(kind)}, task, form);
  CHECK(distance(alone, trained({backend_of(kind)}, task, form, 0)) > 0.01);
  for (const Speeds& speeds : groups) {
    CAPTURE(speeds);
    CHECK(distance(trained(group_with_speeds(kind, speeds), task, form), alone) < 1e-9);
  }
}

} // namespace

TEST_CASE("One, two and three shards, even or not, train as one device does", "[shards]") {
  check_shards(DeviceKind::Cpu, GENERATE(from_range(kForms)), {{1}, {1, 1}, {1, 1, 1}, {1, 4}, {5, 1, 3}});
}

TEST_CASE("The reference device shares out plans", "[shards]") {
  check_shards(DeviceKind::Reference, kForms[GENERATE(0, 3)], {{1, 2}});
}

TEST_CASE("Shards on one GPU train as one does", "[gpu][shards]") {
  SKIP_WITHOUT_GPU();
  check_shards(DeviceKind::Gpu, GENERATE(from_range(kForms)), {{1, 1}});
}

TEST_CASE("NCCL sums the gradient of a single rank, and is not given a card twice", "[gpu][shards]") {
  SKIP_WITHOUT_GPU();
  const Precision precision = GENERATE(Precision::F64, Precision::F32);
  const Task task(checked_model(network(5)), true);
  const Devices single = group_with_speeds(DeviceKind::Gpu, {1}, precision);
  const Rows plans = trained(single, task, kForms[0]);
  const GradientSum& sum = single.group->leader().gradient_sum(1);
  SKIP_IF(sum.trouble());
  CHECK(sum.uses_nccl());
  CHECK(distance(plans, trained({backend_of(DeviceKind::Gpu, precision)}, task, kForms[0])) < 1e-6);

  const Devices twice = group_with_speeds(DeviceKind::Gpu, {1, 1});
  trained(twice, task, kForms[0]);
  CHECK_FALSE(twice.group->leader().gradient_sum(2).uses_nccl());
}

TEST_CASE("A step program reaches a shard unchanged", "[shards]") {
  const Task task(checked_model(GENERATE(network(23), workshop(4))), true);
  const Program step = task.training({}).program;
  Message message;
  message.put_program(step);
  Graph graph;
  const Program copy = message.take_program(graph);
  const Experiment experiment{.plans = 2, .samples = 3};
  const Rows plans = random_plans(task, experiment);
  const Backend backend = backend_of(DeviceKind::Reference);
  const Rows expected = gradients(backend, step, start_of(task), experiment, plans);
  CHECK(largest(expected[0]) > 0);
  CHECK(distance(gradients(backend, copy, start_of(task), experiment, plans), expected) < 1e-12);
  CHECK(error_from([&] { message.next<int>(); }, Error::Kind::Internal) != "(no error)");
}

TEST_CASE("A shard that fails releases the others, and its reason is thrown", "[shards]") {
  const int failing = GENERATE(0, 2);
  const auto [fault, why] = GENERATE(std::pair{FakeGpu::Fault::Full, "the card is full"},
                                     std::pair{FakeGpu::Fault::Crashes, "the card crashed"});
  std::array<FakeGpu, 3> cards;
  cards.at(failing).fault = fault;
  std::vector<Backend> backends(cards.size());
  std::ranges::transform(cards, backends.begin(),
                         [](FakeGpu& card) { return card.opener()(DeviceKind::Gpu, {}); });
  const Devices devices = group_of(backends, nullptr);
  const Task task(checked_model(network(5)), true);
  CHECK(error_from([&] { trained(devices, task, kForms[0]); }, Error::Kind::Resource) == why);
}

} // namespace gradplan::testing
