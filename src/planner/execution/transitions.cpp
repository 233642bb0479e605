#include "planner/execution/transitions.hpp"

#include "compiler/programs/episode.hpp"
#include "compiler/programs/simulation.hpp"
#include "planner/execution/episodes.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Samples are drawn in waves of about this many recorded values.
constexpr int kWaveValues = 1 << 20;

/// Sums around the first value, so that a constant has no variance at all.
class Accumulator {
public:
  void add(double value) {
    first_ = count_++ == 0 ? value : first_;
    const double gap = value == first_ ? 0 : value - first_;
    sum_ += gap;
    squares_ += gap * gap;
  }

  [[nodiscard]] Moments moments() const {
    const double mean = sum_ / count_;
    return {first_ + mean, std::sqrt(std::max(squares_ / count_ - mean * mean, 0.0))};
  }

private:
  double first_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  int count_ = 0;
};

std::vector<Moments> moments_of(std::span<const Accumulator> accumulators) {
  return map_to_vector(accumulators, &Accumulator::moments);
}

} // namespace

Transitions::Transitions(const CheckedModel& model, const Dynamics& dynamics, const Backend& backend,
                         int usual_samples)
    : model_(model), dynamics_(dynamics), rollouts_(backend, simulation_program(model, dynamics),
                                                    dynamics.action_encoding.size(), {usual_samples}),
      legality_(legality_program(model, dynamics)),
      action_(backend, 1, kernel::kPlanHeader + dynamics.action_encoding.size()) {}

TransitionSample Transitions::sample(std::span<const double> state, std::span<const double> action,
                                     int samples, unsigned seed, unsigned call, int step) {
  const std::vector<double> start = encode_start(dynamics_, state, step);
  const std::vector<double> chosen = dynamics_.action_encoding.encoded(action);
  action_.write(0, kernel::kPlanHeader, chosen);
  legality_.run(start, chosen);

  const KernelSizes& sizes = rollouts_.plan().body.sizes;
  const RecordLayout layout(dynamics_);
  const std::size_t states = dynamics_.state_encoding.flat_size();
  const int draws = sizes.uniforms + sizes.normals > 0 ? samples : 1;
  const int wave = std::max(kWaveValues / sizes.record / 32, 1) * 32;
  std::vector<double> row(sizes.record);
  std::vector<double> flat(states + dynamics_.observation_encoding.flat_size());
  std::vector<Accumulator> values(flat.size());
  Accumulator reward;
  Accumulator terminal;
  for (int first = 0; first < draws; first += wave) {
    const int count = std::min(wave, draws - first);
    rollouts_.run({.start = start,
                   .actions = &action_,
                   .samples = count,
                   .seed = seed,
                   .epoch = call,
                   .first_sample = static_cast<unsigned>(first),
                   .recording = kernel::Recording::AllRollouts});
    for (int sample = 0; sample < count; ++sample) {
      check_fault(model_, dynamics_, rollouts_.total(0, sample, kernel::FaultCode), step);
      rollouts_.read_record(0, sample, 0, row);
      dynamics_.state_encoding.decode(std::span(row).subspan(layout.next), flat);
      dynamics_.observation_encoding.decode(std::span(row).subspan(layout.observation),
                                            std::span(flat).subspan(states));
      for (std::size_t i = 0; i < flat.size(); ++i) {
        values[i].add(flat[i]);
      }
      reward.add(row[0]);
      terminal.add(1 - rollouts_.total(0, sample, kernel::Alive));
    }
  }
  return {moments_of(std::span(values).first(states)), moments_of(std::span(values).subspan(states)),
          reward.moments(), terminal.moments().mean, legality_.result(kernel::IllegalCode) == 0};
}

} // namespace gradplan
