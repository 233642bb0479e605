#include "support/probes.hpp"

#include "compiler/ir/step_evaluator.hpp"
#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "compiler/programs/sweeps.hpp"
#include "core/random.hpp"
#include "kernel/noise.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace gradplan::testing {
namespace {

class PaperGpu final : public Device {
public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] std::size_t free_bytes() const override { return std::size_t{80} << 30U; }
  [[nodiscard]] bool is_cached(const std::string& /*source*/) const override { return false; }
  std::unique_ptr<Buffer> allocate(std::size_t /*bytes*/) override { throw std::logic_error("no memory"); }
  std::unique_ptr<Kernel> load(const std::string& /*source*/) override { throw std::logic_error("no card"); }

private:
  DeviceInfo info_{true, "paper", 132, 16, std::size_t{227} * 1024};
};

} // namespace

Backend backend_of(DeviceKind kind, Precision precision, int threads) {
  return Backend::open(kind, {kind, precision, threads, 0, {}});
}

Backend paper_gpu(Precision precision) {
  return {DeviceKind::Gpu, std::make_shared<PaperGpu>(), precision == Precision::F64};
}

Rows random_plans(const Task& task, const Experiment& experiment) {
  Random random(experiment.seed);
  Rows plans(experiment.plans);
  for (std::vector<double>& plan : plans) {
    for (int step = 0; step < experiment.horizon; ++step) {
      for (const PlanSlot& slot : task.slots()) {
        const auto [lower, upper] = slot.start_range();
        plan.push_back(static_cast<float>(std::lerp(lower, upper, random.between(0.1, 0.9))));
      }
    }
  }
  return plans;
}

Rows random_actions(const Task& task, const Experiment& experiment) {
  const Encoding& encoding = task.dynamics().action_encoding;
  Random random(experiment.seed);
  Rows plans(experiment.plans);
  for (std::vector<double>& plan : plans) {
    for (int step = 0; step < experiment.horizon; ++step) {
      std::vector<double> action;
      for (const Field& field : encoding.fields()) {
        const int choices = field.kind == ValueKind::Object ? field.width : 2;
        std::generate_n(std::back_inserter(action), field.count, [&] {
          const double share = static_cast<float>(random.uniform());
          return field.kind == ValueKind::Real ? share : std::min(std::floor(share * choices), choices - 1.0);
        });
      }
      std::ranges::copy(encoding.encoded(action), std::back_inserter(plan));
    }
  }
  return plans;
}

TrainingJob descent_job(const Program& step, std::size_t slots, const Experiment& experiment) {
  TrainingJob job{step};
  job.actions = static_cast<int>(slots);
  job.members = experiment.plans;
  job.samples = experiment.samples;
  job.horizon = experiment.horizon;
  job.lower.assign(slots, -kInfinity);
  job.upper.assign(slots, kInfinity);
  job.rule = kernel::Rule::Descent;
  job.seed = experiment.seed;
  job.tape_bytes = experiment.checkpoints ? 0 : job.tape_bytes;
  job.mapping = experiment.mapping;
  return job;
}

TrainingJob descent_job(const Task& task, const Experiment& experiment) {
  return descent_job(task.training({}).program, task.slots().size(), experiment);
}

void train(Trainer& trainer, std::span<const double> start, int horizon, unsigned first_epoch, int epochs) {
  trainer.train({{{start.begin(), start.end()}, horizon}, trainer.job().members, first_epoch, epochs});
}

void load_plans(Trainer& trainer, const Experiment& experiment, const Rows& plans, double rate) {
  trainer.load();
  for (int plan = 0; plan < experiment.plans; ++plan) {
    trainer.parameters().write(plan, trainer.job().slot_of(0), plans[plan]);
    set_rates(trainer, plan, std::vector<double>(trainer.job().step_slots(), rate));
    trainer.settings().set(plan, kernel::Discount, experiment.discount);
    trainer.settings().set(plan, kernel::Hardness, experiment.hardness);
    trainer.settings().set(plan, kernel::Sampling, experiment.sampling);
  }
}

Rows read_plans(Trainer& trainer) {
  const TrainingJob& job = trainer.job();
  Rows plans(job.members, std::vector<double>(trainer.job().slot_of(job.horizon) - trainer.job().slot_of(0)));
  for (int plan = 0; plan < job.members; ++plan) {
    trainer.parameters().read(plan, trainer.job().slot_of(0), plans[plan]);
  }
  return plans;
}

Rows gradients(const Backend& backend, const Task& task, const Experiment& experiment, const Rows& plans) {
  return gradients(backend, task.training({experiment.relax, false}).program, start_of(task), experiment,
                   plans);
}

Rows gradients(const Backend& backend, const Program& step, std::span<const double> start,
               const Experiment& experiment, const Rows& plans) {
  const auto made =
      Trainer::make({backend}, descent_job(step, plans[0].size() / experiment.horizon, experiment));
  Trainer& trainer = *made;
  load_plans(trainer, experiment, plans);
  train(trainer, start, experiment.horizon, 0, 1);
  Rows moved = read_plans(trainer);
  for (int plan = 0; plan < experiment.plans; ++plan) {
    std::ranges::transform(moved[plan], plans[plan], moved[plan].begin(), std::minus());
    if (trainer.settings().get(plan, kernel::Faulted) != 0) {
      std::ranges::fill(moved[plan], std::nan(""));
    }
  }
  return moved;
}

std::vector<double> finite_differences(const Program& step, std::span<const double> start,
                                       const Experiment& experiment, std::vector<double> plan) {
  const int width = static_cast<int>(plan.size()) / experiment.horizon;
  // Training leaves out the noise that no gradient needs, and numbers the normal draws after the rest.
  const int drawn = make_sweeps(step, width, false).forward.extent(Array::Uniform);
  const int normals = step.extent(Array::Normal);
  std::vector<double> noise(std::size_t{kernel::kNoiseSteps} * (drawn + normals) + 1);
  std::vector<double> uniforms(std::max(drawn, step.extent(Array::Uniform)), 0.5);
  std::vector<double> settings(kernel::kSettingCount);
  settings[kernel::Sharpness] = 1;
  settings[kernel::Hardness] = experiment.hardness;
  settings[kernel::Sampling] = experiment.sampling;
  StepEvaluator evaluator(step);
  evaluator.bind(Array::Setting, settings.data());
  evaluator.bind(Array::Uniform, uniforms.data());
  const auto mean_return = [&] {
    double total = 0;
    for (unsigned sample = 0; std::cmp_less(sample, experiment.samples); ++sample) {
      evaluator.start(start.data());
      for (int t = 0; t < experiment.horizon; ++t, evaluator.commit()) {
        kernel::draw_noise({noise.data()}, drawn, normals, {experiment.seed, 0, 0, sample}, t);
        const double* row = noise.data() + std::ptrdiff_t{t % kernel::kNoiseSteps} * (drawn + normals);
        std::copy_n(row, drawn, uniforms.begin());
        evaluator.bind(Array::Normal, row + drawn);
        evaluator.bind(Array::Parameter, plan.data() + std::ptrdiff_t{t} * width);
        evaluator.run();
        total += std::pow(experiment.discount, t) * evaluator.at(step.outputs[0].value);
      }
    }
    return total / experiment.samples;
  };
  constexpr double kStep = 1e-6;
  std::vector<double> slopes;
  for (double& parameter : plan) {
    const double centre = std::exchange(parameter, parameter + kStep);
    const double above = mean_return();
    parameter = centre - kStep;
    slopes.push_back((above - mean_return()) / (2 * kStep));
    parameter = centre;
  }
  return slopes;
}

std::vector<double> start_of(const Task& task) {
  return encode_start(task.dynamics(), task.model().initial_state);
}

Simulated simulate(const Backend& backend, const Task& task, const Experiment& experiment,
                   const Rows& actions) {
  const int width = task.dynamics().action_encoding.size();
  Rollouts rollouts(backend, simulation_program(task.model(), task.dynamics()), width,
                    {experiment.plans * experiment.samples, 0, experiment.mapping});
  TiledArray plans(backend, experiment.plans, kernel::kPlanHeader + std::int64_t{width} * experiment.horizon);
  for (int plan = 0; plan < experiment.plans; ++plan) {
    plans.write(plan, kernel::kPlanHeader, actions[plan]);
  }
  const std::vector<double> start = start_of(task);
  RolloutRequest request{.start = start,
                         .actions = &plans,
                         .step_slots = width,
                         .count = experiment.plans,
                         .samples = experiment.samples,
                         .horizon = experiment.horizon,
                         .discount = experiment.discount,
                         .seed = experiment.seed};
  rollouts.run(request);
  Simulated simulated;
  for (int rollout = 0; rollout < experiment.plans * experiment.samples; ++rollout) {
    std::vector<double>& totals = simulated.totals.emplace_back();
    for (int result = 0; result < kernel::kResultCount; ++result) {
      totals.push_back(rollouts.total(rollout / experiment.samples, rollout % experiment.samples,
                                      static_cast<kernel::Result>(result)));
    }
  }
  request.count = 1;
  request.recording = kernel::Recording::FirstRollout;
  rollouts.run(request);
  const int steps = static_cast<int>(simulated.totals[0][kernel::Alive]) + 1;
  const std::vector<double> record(rollouts.plan().body.sizes.record);
  for (int step = 0; step < std::min(steps, experiment.horizon); ++step) {
    rollouts.read_record(0, 0, step, simulated.first_episode.emplace_back(record));
  }
  request.horizon = 1;
  request.recording = kernel::Recording::AllRollouts;
  rollouts.run(request);
  for (int sample = 0; sample < experiment.samples; ++sample) {
    rollouts.read_record(0, sample, 0, simulated.first_steps.emplace_back(record));
  }
  return simulated;
}

double largest(std::span<const double> values) {
  double most = 0;
  for (const double value : values) {
    most = std::max(most, std::abs(value));
  }
  return most;
}

double distance(std::span<const double> found, std::span<const double> expected, double floor) {
  if (found.size() != expected.size()) {
    return kInfinity;
  }
  double most = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double gap = found[i] == expected[i] ? 0 : std::abs(found[i] - expected[i]);
    if (!std::isfinite(gap)) {
      return kInfinity;
    }
    most = std::max(most, gap);
  }
  return most / std::max(largest(expected), floor);
}

double distance(const Rows& found, const Rows& expected, double floor) {
  double most = found.size() == expected.size() ? 0 : kInfinity;
  for (std::size_t row = 0; row < std::min(found.size(), expected.size()); ++row) {
    most = std::max(most, distance(found[row], expected[row], floor));
  }
  return most;
}

} // namespace gradplan::testing
