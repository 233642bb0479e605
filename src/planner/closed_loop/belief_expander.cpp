#include "planner/closed_loop/constants.hpp"
#include "planner/closed_loop/expander.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace gradplan {
namespace {

/// Adds up weights by a key.
class Tally {
public:
  Tally(int words, int capacity) : keys_(words, capacity), weights_(capacity) {}

  void clear() {
    std::fill_n(weights_.begin(), keys_.size(), 0);
    keys_.clear();
  }
  /// Says whether there was room.
  bool add(std::span<const std::uint32_t> key, double weight) {
    const int number = keys_.number(key);
    if (number >= 0) {
      weights_[number] += weight;
    }
    return number >= 0;
  }
  [[nodiscard]] std::span<const std::uint32_t> key(int number) const { return keys_.key(number); }
  [[nodiscard]] std::span<const double> weights() const { return std::span(weights_).first(keys_.size()); }
  [[nodiscard]] double total() const { return std::reduce(weights().begin(), weights().end()); }

private:
  KeyTable keys_;
  std::vector<double> weights_;
};

std::vector<char> observation_flags(const Dynamics& dynamics) {
  std::vector<char> flags;
  for (const Field& field : dynamics.observation_encoding.fields()) {
    flags.insert(flags.end(), field.size(), static_cast<char>(field.slot_kind() == ValueKind::Bool));
  }
  return flags;
}

/// A belief is a few weighted states. Those whose weights are about the same share a node (Bonet and Geffner,
/// 2009).
class BeliefExpander final : public Expander {
public:
  BeliefExpander(const DecisionModel& model, const Task& task, const Backend& cpu, int capacity)
      : actions_(model.actions), transition_(make_observed_step(task)),
        observed_(task.dynamics().observation_encoding.size()),
        step_(in_f32(cpu), transition_.sampled, actions_.parameters() + observed_, 1), lanes_(step_.lanes()),
        packing_(transition_.is_flag), observation_packing_(observation_flags(task.dynamics())),
        states_(packing_.words(), capacity), beliefs_(2, capacity), particles_(std::size_t{8} * capacity),
        ends_(capacity + 1), posterior_(packing_.words(), kBeliefs.most_samples),
        observations_(observation_packing_.words(), kBeliefs.most_samples), observation_(observed_, lanes_),
        weights_(kBeliefs.most_samples), logs_(kBeliefs.most_samples),
        next_keys_(std::size_t{1} * kBeliefs.most_samples * packing_.words()),
        row_(TileStep::kFirstParameter + actions_.parameters() + observed_), state_(transition_.size()),
        key_(packing_.words()), observation_key_(observation_packing_.words()) {
    for (int first = 0; first < kBeliefs.most_samples; first += lanes_) {
      tiles_.emplace_back(transition_.size(), lanes_);
    }
  }

  void clear() override {
    states_.clear();
    beliefs_.clear();
  }
  [[nodiscard]] int size() const override { return beliefs_.size(); }
  [[nodiscard]] std::span<const std::uint32_t> key(int node) const override {
    return states_.key(std::ranges::max(belief(node), {}, &Particle::weight).state);
  }

  int node_of(const Root& root) override {
    posterior_.clear();
    for (int i = 0; i < root.count; ++i) {
      transition_.compact(root.state(i), state_);
      packing_.pack(state_.data(), 1, key_);
      if (!posterior_.add(key_, 1)) {
        return -1;
      }
    }
    return posterior_node(kBeliefs.root_resolution);
  }

  bool refine() override {
    return std::exchange(samples_, std::min(kGraph.refinement * samples_, kBeliefs.most_samples)) <
           kBeliefs.most_samples;
  }

  bool expand(std::span<const int> nodes, StateGraph& graph) override {
    const std::span<const Particle> particles = belief(nodes[0]);
    const int count = static_cast<int>(particles.size());
    if (count > kBeliefs.most_states) {
      return true;
    }
    // Unlikely states get as many samples, so that an observation can bring them back.
    for (int i = 0; i < samples_; ++i) {
      const Particle& particle = particles[i % count];
      const int copies = (samples_ - i % count + count - 1) / count;
      weights_[i] = particle.weight / static_cast<float>(copies);
      packing_.unpack(states_.key(particle.state), tiles_[i / lanes_], i % lanes_);
    }
    noise_ = static_cast<unsigned>(nodes[0]) * samples_;
    bool has_room = true;
    for (int action = 0; action < actions_.listed() && has_room; ++action) {
      std::ranges::copy(actions_.row(action), row_.begin() + TileStep::kFirstParameter);
      if (const Score score = draw_observations(); score.illegal == 0 && std::isfinite(score.value)) {
        has_room = graph.add_action(action, static_cast<float>(score.value), score.broken > 0) &&
                   add_outcomes(graph);
      }
    }
    graph.finish_node(nodes[0], has_room);
    return has_room;
  }

private:
  struct Particle {
    int state;
    float weight;
  };

  [[nodiscard]] std::span<const Particle> belief(int node) const {
    return particles_.all().subspan(ends_[node], ends_[node + 1] - ends_[node]);
  }

  int posterior_node(double resolution) {
    const double total = posterior_.total();
    const int count = beliefs_.size();
    int end = ends_[count];
    if (end + std::ssize(posterior_.weights()) > std::ssize(particles_.all())) {
      return -1;
    }
    auto hash = std::bit_cast<std::uint64_t>(resolution);
    for (int i = 0; i < std::ssize(posterior_.weights()); ++i) {
      if (const double weight = posterior_.weights()[i] / total; weight >= kBeliefs.least_weight) {
        const int state = states_.number(posterior_.key(i));
        if (state < 0) {
          return -1;
        }
        particles_[end++] = {state, static_cast<float>(weight)};
        hash += mix_bits(mix_bits(state + 1) + std::lround(-std::log(weight) / resolution));
      }
    }
    const int node = beliefs_.number(std::bit_cast<std::array<std::uint32_t, 2>>(hash));
    if (node == count) {
      ends_[count + 1] = end;
      const std::span<Particle> own = particles_.all().subspan(ends_[count], end - ends_[count]);
      const float kept =
          std::transform_reduce(own.begin(), own.end(), 0.0F, std::plus(), std::mem_fn(&Particle::weight));
      std::ranges::for_each(own, [&](Particle& particle) { particle.weight /= kept; });
    }
    return node;
  }

  /// Steps all samples by `row_`, on the same noise each time, and calls `visit(sample, its lane of a slot)`.
  template <class Visit> void step_samples(const Visit& visit) {
    for (int first = 0; first < samples_; first += lanes_) {
      step_.run_rows(tiles_[first / lanes_], row_.data(), 1, noise_ + first);
      for (int lane = 0; lane < lanes_; ++lane) {
        visit(first + lane, [&](int slot) { return step_.record(0, slot) + lane; });
      }
    }
  }

  Score draw_observations() {
    Score score{0, 0, 0};
    observations_.clear();
    step_samples([&](int sample, const auto& at) {
      score.value += weights_[sample] * *at(DecisionStep::Reward);
      score.illegal += *at(DecisionStep::Illegal);
      score.broken += *at(DecisionStep::Broken);
      if (transition_.alive < 0 || *at(DecisionStep::Next + transition_.alive) != 0) {
        observation_packing_.pack(at(DecisionStep::Next + transition_.size()), lanes_, observation_key_);
        observations_.add(observation_key_, weights_[sample]);
      }
    });
    return score;
  }

  /// Fills `posterior_`, and returns the observation's likelihood.
  double condition_on(int observation) {
    observation_packing_.unpack(observations_.key(observation), observation_, 0);
    observation_.get_lane(0, std::span(row_).last(observed_));
    const auto key_of = [&](int sample) {
      return std::span(next_keys_).subspan(sample * key_.size(), key_.size());
    };
    step_samples([&](int sample, const auto& at) {
      logs_[sample] = *at(DecisionStep::Misses) == 0 ? *at(DecisionStep::LogLikelihood) : -kInfinity;
      if (std::isfinite(logs_[sample])) {
        packing_.pack(at(DecisionStep::Next), lanes_, key_of(sample));
      }
    });
    const double highest = std::ranges::max(std::span(logs_).first(samples_));
    posterior_.clear();
    for (int sample = 0; sample < samples_; ++sample) {
      if (std::isfinite(logs_[sample])) {
        posterior_.add(key_of(sample), weights_[sample] * std::exp(logs_[sample] - highest));
      }
    }
    return posterior_.total() * std::exp(highest);
  }

  /// A few observations are all listed, with their likelihoods. Of more, or of reals, some are drawn.
  bool add_outcomes(StateGraph& graph) {
    const std::span<const double> drawn = observations_.weights();
    const double alive = observations_.total();
    const bool lists_all = std::ssize(drawn) <= kBeliefs.observations;
    std::array<std::pair<int, double>, kBeliefs.observations> outcomes;
    int count = 0;
    double total = 0;
    double passed = 0.5;
    for (int i = 0; i < std::ssize(drawn) && count < kBeliefs.observations; ++i) {
      const double before = std::floor(passed);
      passed += drawn[i] / alive * kBeliefs.observations;
      const double picks = std::floor(passed) - before;
      if (const double likelihood = lists_all || picks > 0 ? condition_on(i) : 0; likelihood > 0) {
        outcomes[count] = {posterior_node(kBeliefs.resolution), lists_all ? likelihood : picks};
        total += outcomes[count++].second;
      }
    }
    return std::all_of(outcomes.begin(), outcomes.begin() + count, [&](const auto& outcome) {
      return graph.add_outcome(outcome.first, static_cast<float>(alive * outcome.second / total));
    });
  }

  const ActionSet& actions_;
  DecisionStep transition_;
  int observed_;
  TileStep step_;
  int lanes_;
  int samples_ = kBeliefs.samples;
  StatePacking packing_;
  StatePacking observation_packing_;
  KeyTable states_;
  /// By a hash of their states and rounded weights.
  KeyTable beliefs_;
  /// Those of each belief, which end at the next of `ends_`.
  HostArray<Particle> particles_;
  HostArray<int> ends_;

  // Of the node that is being expanded.
  Tally posterior_;
  Tally observations_;
  Tile observation_;
  std::vector<Tile> tiles_;
  std::vector<float> weights_;
  std::vector<double> logs_;
  std::vector<std::uint32_t> next_keys_;
  unsigned noise_ = 0;
  std::vector<float> row_;
  std::vector<float> state_;
  std::vector<std::uint32_t> key_;
  std::vector<std::uint32_t> observation_key_;
};

} // namespace

std::unique_ptr<Expander> make_belief_expander(const DecisionModel& model, const Task& task,
                                               const Backend& cpu, int capacity) {
  return std::make_unique<BeliefExpander>(model, task, cpu, capacity);
}

} // namespace gradplan
