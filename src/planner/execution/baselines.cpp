#include "planner/execution/baselines.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "engine/host_step.hpp"
#include "engine/rollouts.hpp"
#include "planner/execution/recording.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// How often an illegal random action is drawn again before it is taken all the same.
constexpr int kRedraws = 8;
/// Waves of episodes grow from the least to the most while they are short, so that a monitor is heard.
constexpr int kLeastWaveEpisodes = 1 << 10;
constexpr int kMostWaveEpisodes = 1 << 18;
constexpr double kShortWaveSeconds = 0.1;

Evaluation interpret_random(const CheckedModel& model, const Dynamics& dynamics,
                            const EpisodeOptions& options) {
  HostStep drawing(random_action_program(model, dynamics));
  HostStep legality(legality_program(model, dynamics));
  Random random(options.seed + 1);
  std::vector<double> action = model.default_action;
  const Actor policy = [&](int step, std::span<const double> state) {
    const std::vector<double> start = encode_start(dynamics, state, step);
    for (int attempt = 0; attempt == 0 || (attempt <= kRedraws && legality.result(kernel::IllegalCode) != 0);
         ++attempt) {
      drawing.draw_noise(random);
      drawing.run(start, {});
      legality.run(start, drawing.record());
    }
    dynamics.action_encoding.decode(drawing.record(), action);
    return std::span<const double>(action);
  };
  return play_episodes(model, dynamics, policy, options);
}

Trajectory read_trajectory(const CheckedModel& model, const Dynamics& dynamics, const Rollouts& rollouts,
                           bool random, const EpisodeOptions& options) {
  const RecordLayout layout(dynamics);
  std::vector<double> row(rollouts.plan().body.sizes.record);
  Trajectory trajectory{{}, model.initial_state, rollouts.total(0, 0, kernel::Reward)};
  const int steps = std::min(options.horizon, static_cast<int>(rollouts.total(0, 0, kernel::Alive)) + 1);
  for (int t = 0; t < steps; ++t) {
    rollouts.read_record(0, 0, t, row);
    Step& step = trajectory.steps.emplace_back(Step{trajectory.final_state, model.default_action, row[0]});
    if (random) {
      dynamics.action_encoding.decode(std::span(row).subspan(layout.action), step.action);
    }
    if (options.recording.details) {
      read_details(model, dynamics, row, step);
    }
    dynamics.state_encoding.decode(std::span(row).subspan(layout.next), trajectory.final_state);
  }
  return trajectory;
}

PlayedEpisode read_totals(const CheckedModel& model, const Dynamics& dynamics, const Rollouts& rollouts,
                          int sample) {
  const auto total = [&](kernel::Result result) { return rollouts.total(0, sample, result); };
  check_fault(model, dynamics, total(kernel::FaultCode), total(kernel::FaultStep));
  PlayedEpisode episode{total(kernel::Reward)};
  if (const int code = static_cast<int>(total(kernel::IllegalCode))) {
    episode.illegal = {std::llround(total(kernel::Illegal)), {illegal_place(model, dynamics, code)}};
  }
  if (const int code = static_cast<int>(total(kernel::BrokenCode))) {
    episode.broken = {std::llround(total(kernel::Broken)), {dynamics.invariants[code - 1].span}};
  }
  return episode;
}

Evaluation run_batched(const CheckedModel& model, const Dynamics& dynamics, const Backend& backend,
                       bool random, const EpisodeOptions& options) {
  const int parameters = random ? 0 : dynamics.action_encoding.size();
  Rollouts rollouts(
      backend,
      (random ? random_policy_program : simulation_program)(model, dynamics, options.recording.details),
      parameters, {options.episodes});
  TiledArray usual(backend, 1, kernel::kPlanHeader + parameters);
  usual.write(
      0, kernel::kPlanHeader,
      std::span<const double>(dynamics.action_encoding.encoded(model.default_action)).first(parameters));
  const std::vector<double> start = encode_start(dynamics, model.initial_state);
  const int recorded = recorded_episodes(model, options.horizon, options.recording);
  EvaluationBuilder builder(model, dynamics, options);
  EpisodeStart episode_start(model, options.seed);
  int wave = kLeastWaveEpisodes;
  for (int first = 0, count = 0; builder.wants_more(); first += count) {
    // A wave records its first episode alone.
    count = first + 1 < recorded ? 1 : std::min(wave, options.episodes - first);
    const double before = kWallClock.now();
    rollouts.run({.start = start,
                  .actions = &usual,
                  .samples = count,
                  .horizon = options.horizon,
                  .discount = model.discount,
                  .seed = static_cast<unsigned>(options.seed),
                  .first_sample = static_cast<unsigned>(first),
                  .redraws = random ? kRedraws : 0,
                  .recording = first < recorded ? kernel::Recording::FirstRollout : kernel::Recording::None});
    if (count == wave && kWallClock.now() - before < kShortWaveSeconds) {
      wave = std::min(4 * wave, kMostWaveEpisodes);
    }
    for (int sample = 0; sample < count; ++sample) {
      const bool stepless = episode_start.is_terminal(first + sample);
      PlayedEpisode episode = stepless ? PlayedEpisode() : read_totals(model, dynamics, rollouts, sample);
      if (first + sample < recorded) {
        episode.trajectory = stepless ? Trajectory{{}, model.initial_state}
                                      : read_trajectory(model, dynamics, rollouts, random, options);
      }
      builder.add(std::move(episode));
    }
  }
  return builder.finish();
}

Program scored_step(const Dynamics& dynamics) {
  return drop_unused_states(
      {dynamics.states, {{Array::Result, 0, dynamics.reward}, {Array::Result, 0, dynamics.terminal}}});
}

} // namespace

Evaluation evaluate_baseline(const CheckedModel& model, const Dynamics& dynamics, const Backend& backend,
                             Baseline policy, const EpisodeOptions& options) {
  if (backend.kind != DeviceKind::Reference && options.horizon > 0) {
    return run_batched(model, dynamics, backend, policy == Baseline::Random, options);
  }
  if (policy == Baseline::Random) {
    return interpret_random(model, dynamics, options);
  }
  return play_episodes(
      model, dynamics, [&](int, std::span<const double>) { return std::span(model.default_action); },
      options);
}

bool draws_noise(const Dynamics& dynamics) {
  const Program step = scored_step(dynamics);
  return step.extent(Array::Uniform) + step.extent(Array::Normal) > 0;
}

std::vector<DeviceKind> simulation_devices(const Dynamics& dynamics, double steps,
                                           const Execution& execution) {
  // The work that one core does in the time that a GPU takes to start and compile, in additions.
  constexpr double kGpuStartWork = 5e10;
  const double total = work(scored_step(dynamics)) * steps;
  if (total > kGpuStartWork * open_cpu(execution.threads)->info().processors && why_no_gpu().empty()) {
    return {DeviceKind::Gpu, DeviceKind::Cpu, DeviceKind::Reference};
  }
  return {DeviceKind::Cpu, DeviceKind::Reference};
}

} // namespace gradplan
