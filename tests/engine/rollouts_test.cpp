#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "core/random.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/mapping_choice.hpp"
#include "runtime/reference/interpreter.hpp"
#include "support/agreement.hpp"
#include "support/gpu.hpp"
#include "support/models.hpp"
#include "support/problems.hpp"

#include <catch2/catch.hpp>

namespace gradplan::testing {
namespace {

/// Rollouts of a model's exact step, each row with random actions and a start state of its own.
class Batch {
public:
  Batch(const Model& model, int rows, int horizon) : task_(checked_model(model), false), horizon_(horizon) {
    actions = random_actions(task_, {.plans = rows, .horizon = horizon});
    Random random(3);
    for (int row = 0; row < rows; ++row) {
      std::vector<double>& start = starts.emplace_back(start_of(task_));
      for (const Field& field : task_.dynamics().state_encoding.fields()) {
        for (int slot = field.offset; field.kind == ValueKind::Real && slot < field.offset + field.size();
             ++slot) {
          start[slot] = static_cast<float>(start[slot] + random.uniform());
        }
      }
    }
  }

  [[nodiscard]] int width() const { return task_.dynamics().action_encoding.size(); }

  [[nodiscard]] Rollouts make(const Backend& backend, bool gradients,
                              const std::optional<Mapping>& mapping = {}) const {
    return {backend,
            simulation_program(task_.model(), task_.dynamics()),
            width(),
            {static_cast<int>(starts.size()), gradients ? horizon_ + 1 : 0, mapping}};
  }

  /// The arrays are on the host and in one lane, wherever the kernel runs.
  void run(Rollouts& rollouts, RolloutRequest request) const {
    const Backend host = backend_of(DeviceKind::Reference);
    request.count = static_cast<int>(starts.size());
    TiledArray start_rows(host, request.count, std::ssize(starts[0]));
    TiledArray action_rows(host, request.count, kernel::kPlanHeader + std::ssize(actions[0]));
    for (int row = 0; row < request.count; ++row) {
      start_rows.write(row, 0, starts[row]);
      action_rows.write(row, kernel::kPlanHeader, actions[row]);
    }
    request.starts = request.start.empty() ? &start_rows : nullptr;
    request.actions = &action_rows;
    request.step_slots = width();
    request.horizon = horizon_;
    request.discount = kDiscount;
    rollouts.run(request);
  }

  /// A rollout's return, and then its records up to its end.
  [[nodiscard]] std::vector<double> trajectory(const Rollouts& rollouts, int row, int sample) const {
    std::vector<double> values{rollouts.total(row, sample, kernel::Reward)};
    std::vector<double> record(rollouts.plan().body.sizes.record);
    for (int step = 0; step < horizon_ && step <= rollouts.total(row, sample, kernel::Alive); ++step) {
      rollouts.read_record(row, sample, step, record);
      values.insert(values.end(), record.begin(), record.end());
    }
    return values;
  }

  /// The same by the interpreter, for a model without noise.
  [[nodiscard]] std::vector<double> interpreted(int row) const {
    const Dynamics& dynamics = task_.dynamics();
    Interpreter interpreter(task_.model());
    std::vector<double> state = task_.model().initial_state;
    std::vector<double> action = task_.model().default_action;
    dynamics.state_encoding.decode(starts[row], state);
    std::vector<double> values{0};
    bool ended = false;
    for (int step = 0; step < horizon_ && !ended; ++step) {
      dynamics.action_encoding.decode(std::span(actions[row]).subspan(std::size_t{1} * step * width()),
                                      action);
      const Transition transition = interpreter.step(state, action, 0, step);
      state = transition.next;
      ended = transition.terminal;
      values[0] += std::pow(kDiscount, step) * transition.reward;
      values.push_back(transition.reward);
      std::ranges::copy(dynamics.state_encoding.encoded(state), std::back_inserter(values));
      std::ranges::copy(dynamics.observation_encoding.encoded(transition.observation),
                        std::back_inserter(values));
    }
    return values;
  }

  /// By each step's actions, and then by the start state.
  [[nodiscard]] std::vector<double> gradient(const Rollouts& rollouts, int row, int sample) const {
    std::vector<double> values(actions[0].size() + starts[0].size());
    for (int step = 0; step < horizon_; ++step) {
      rollouts.read_action_gradient(row, sample, step,
                                    std::span(values).subspan(std::size_t{1} * step * width(), width()));
    }
    rollouts.read_start_gradient(row, sample, std::span(values).last(starts[0].size()));
    return values;
  }

  /// The same for every row's last sample, by central differences on the reference device.
  [[nodiscard]] Rows differences(const RolloutRequest& request) {
    constexpr double kStep = 1e-6;
    Rollouts rollouts = make(backend_of(DeviceKind::Reference), false);
    Rows slopes(starts.size(), std::vector<double>(actions[0].size() + starts[0].size()));
    // The last slot is the flag that the episode goes on.
    for (std::size_t slot = 0; slot + 1 < slopes[0].size(); ++slot) {
      for (const double sign : {1, -1}) {
        const std::pair unmoved{actions, starts};
        for (std::size_t row = 0; row < starts.size(); ++row) {
          (slot < actions[0].size() ? actions[row][slot] : starts[row][slot - actions[0].size()]) +=
              sign * kStep;
        }
        run(rollouts, request);
        std::tie(actions, starts) = unmoved;
        for (int row = 0; row < std::ssize(starts); ++row) {
          slopes[row][slot] += sign * rollouts.total(row, request.samples - 1, kernel::Reward) / (2 * kStep);
        }
      }
    }
    return slopes;
  }

  Rows starts;
  Rows actions;

private:
  static constexpr double kDiscount = 0.9;
  Task task_;
  int horizon_;
};

/// A POMDP whose `drift` no action reaches, and whose `spare` and `idle` no reward sees.
Model drifting_cart() {
  return model_of(R"(
    pvariables {
      x : {state-fluent, real, default = 1}; drift : {state-fluent, real, default = 0.2};
      spare : {state-fluent, real, default = 0}; seen : {observ-fluent, real};
      u : {action-fluent, real, default = 0}; idle : {action-fluent, real, default = 0};
    };
    cpfs { x' = x * cos[u] + drift; drift' = 0.5 * drift; spare' = spare + idle; seen = x' * x'; };
    reward = -pow[x', 2];)");
}

void check_trajectories(const Backend& backend, const Model& model,
                        const std::optional<Mapping>& mapping = {}) {
  const Batch batch(model, 37, 12);
  Rollouts rollouts = batch.make(backend, false, mapping);
  batch.run(rollouts, {.samples = 2, .recording = kernel::Recording::AllRollouts});
  for (int row = 0; row < 37; ++row) {
    CAPTURE(row);
    CHECK(distance(batch.trajectory(rollouts, row, row % 2), batch.interpreted(row)) < tolerance(backend));
  }
}

void check_slopes(const Backend& backend, const Model& model, int rows,
                  const std::optional<Mapping>& mapping = {}) {
  Batch batch(model, rows, 10);
  const RolloutRequest request{.samples = 2, .seed = 5, .common_noise = false};
  const Rows expected = batch.differences(request);
  Rollouts rollouts = batch.make(backend, true, mapping);
  batch.run(rollouts, request);
  for (int row = 0; row < rows; ++row) {
    CAPTURE(row);
    CHECK(largest(std::span(expected[row]).last(batch.starts[0].size())) > 0.01);
    CHECK(distance(batch.gradient(rollouts, row, 1), expected[row]) < (backend.f64 ? 1e-6 : 1e-3));
  }
}

} // namespace

TEST_CASE("Rollouts from their own starts record what the interpreter does", "[rollouts]") {
  const Backend backend = backend_of(GENERATE(DeviceKind::Reference, DeviceKind::Cpu));
  check_trajectories(backend, GENERATE(drifting_cart(), network(23, 0), workshop(3, false)));
}

TEST_CASE("Gradients by actions and by start states match finite differences", "[rollouts]") {
  const Backend backend = GENERATE(backend_of(DeviceKind::Reference), backend_of(DeviceKind::Cpu),
                                   backend_of(DeviceKind::Cpu, Precision::F32));
  check_slopes(backend, GENERATE(drifting_cart(), network(3)), 19);
}

TEST_CASE("Gradients of a looped step match finite differences", "[rollouts]") {
  const Backend cpu = backend_of(DeviceKind::Cpu);
  check_slopes(cpu, network(7), 11, Mapping{false, true, cpu.device->info().vector_bytes / 8});
}

TEST_CASE("Rows share their noise or draw their own, whatever the lanes hold", "[rollouts]") {
  Batch batch(network(3), 3, 4);
  std::ranges::fill(batch.starts, std::vector(batch.starts[0]));
  std::ranges::fill(batch.actions, std::vector(batch.actions[0]));
  Rollouts rollouts = batch.make(backend_of(DeviceKind::Cpu), true);
  const auto results = [&](const RolloutRequest& request) {
    batch.run(rollouts, request);
    Rows rows;
    for (int rollout = 0; rollout < 3 * request.samples; ++rollout) {
      rows.push_back(batch.gradient(rollouts, rollout / request.samples, rollout % request.samples));
      rows.back().push_back(
          rollouts.total(rollout / request.samples, rollout % request.samples, kernel::Reward));
    }
    return rows;
  };
  const Rows common = results({.samples = 60});
  CHECK(common[7] == common[60 + 7]);
  CHECK(common[7] != common[8]);
  const Rows first_row(common.begin(), common.begin() + 60);
  CHECK(results({.samples = 20, .common_noise = false}) == first_row);
  CHECK(results({.start = batch.starts[0], .samples = 20, .common_noise = false}) == first_row);
}

TEST_CASE("Starts may lie on the device, and one step's actions may serve every step", "[rollouts]") {
  const Backend cpu = backend_of(DeviceKind::Cpu);
  Batch batch(network(3), 19, 10);
  for (std::vector<double>& plan : batch.actions) {
    for (std::size_t at = batch.width(); at < plan.size(); ++at) {
      plan[at] = plan[at - batch.width()];
    }
  }
  Rollouts rollouts = batch.make(cpu, true);
  batch.run(rollouts, {});
  const std::vector<double> expected = batch.gradient(rollouts, 18, 0);

  TiledArray starts(cpu, 19, std::ssize(batch.starts[0]), rollouts.plan().lanes());
  TiledArray actions(cpu, 19, kernel::kPlanHeader + batch.width(), rollouts.plan().lanes());
  starts.write(18, 0, batch.starts[18]);
  actions.write(18, kernel::kPlanHeader, std::span(batch.actions[18]).first(batch.width()));
  rollouts.run({.starts = &starts, .actions = &actions, .count = 19, .horizon = 10, .discount = 0.9});
  CHECK(batch.gradient(rollouts, 18, 0) == expected);
}

TEST_CASE("What a run has not computed cannot be read", "[rollouts]") {
  const Batch batch(drifting_cart(), 2, 2);
  Rollouts rollouts = batch.make(backend_of(DeviceKind::Reference), false);
  batch.run(rollouts, {.recording = kernel::Recording::FirstRollout});
  CHECK(distance(batch.trajectory(rollouts, 0, 0), batch.interpreted(0)) < 1e-12);
  CHECK_THAT(error_from([&] { std::ignore = batch.trajectory(rollouts, 1, 0); }, Error::Kind::Internal),
             Catch::Contains("not recorded"));
  CHECK_THAT(error_from([&] { std::ignore = batch.gradient(rollouts, 0, 0); }, Error::Kind::Internal),
             Catch::Contains("no gradients"));
}

TEST_CASE("A rollout that is longer than its tape is refused", "[rollouts]") {
  const Batch batch(drifting_cart(), 1, 2);
  Rollouts rollouts = batch.make(backend_of(DeviceKind::Reference), true);
  CHECK_THAT(error_from([&] { rollouts.run({.horizon = 4}); }, Error::Kind::Internal),
             Catch::Contains("tape"));
}

TEST_CASE("NVRTC compiles rollouts with gradients", "[nvrtc][rollouts]") {
  SKIP_IF(why_no_nvrtc());
  const Batch batch(network(GENERATE(3, 23)), 64, 4);
  CHECK(
      compile_for_gpu(batch.make(paper_gpu(Precision::F32), true).plan().source, 90).starts_with("\177ELF"));
}

TEST_CASE("Rollouts on the GPU match the interpreter and finite differences", "[gpu][kernels][rollouts]") {
  SKIP_WITHOUT_GPU();
  const auto [lanes, workers, tanks, precision] =
      GENERATE(table<int, int, int, Precision>({{32, 1, 3, Precision::F32},
                                                {4, 8, 11, Precision::F64},
                                                {8, 16, 23, Precision::F32},
                                                {1, 64, 7, Precision::F64}}));
  CAPTURE(lanes, workers);
  const Backend gpu = backend_of(DeviceKind::Gpu, precision);
  const Mapping mapping = gpu_mapping(gpu, 37, lanes, workers, workers == 1);
  check_trajectories(gpu, network(tanks, 0), mapping);
  check_slopes(gpu, network(tanks), lanes + 1, mapping);
}

} // namespace gradplan::testing
