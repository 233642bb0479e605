#include "planner/closed_loop/constants.hpp"
#include "planner/closed_loop/expander.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gradplan {
namespace {

/// Its nodes are states.
class StateExpander : public Expander {
public:
  StateExpander(const DecisionModel& model, int capacity)
      : model_(model), packing_(model.transition.is_flag), table_(packing_.words(), capacity),
        states_(model.size(), model.lanes()), state_(model.size()), key_(packing_.words()) {}

  void clear() override { table_.clear(); }
  [[nodiscard]] int size() const override { return table_.size(); }
  [[nodiscard]] std::span<const std::uint32_t> key(int node) const override { return table_.key(node); }
  int node_of(const Root& root) override {
    model_.transition.compact(root.state(0), state_);
    packing_.pack(state_.data(), 1, key_);
    return table_.number(key_);
  }

protected:
  const DecisionModel& model_;
  StatePacking packing_;
  KeyTable table_;
  Tile states_;
  std::vector<float> state_;
  std::vector<std::uint32_t> key_;
};

class ListingExpander final : public StateExpander {
public:
  ListingExpander(const DecisionModel& model, int capacity)
      : StateExpander(model, capacity), expected_(model.expected), lanes_(model.lanes()) {
    for (Lane& lane : lanes_) {
      lane.effects.reserve(model.actions.listed());
      lane.changes = HostArray<Feature>(std::size_t{1} * (model.actions.listed() + 1) * (model.size() + 1));
    }
  }

  [[nodiscard]] int batch() const override { return model_.lanes(); }
  [[nodiscard]] bool is_exact() const override { return true; }

  bool expand(std::span<const int> nodes, StateGraph& graph) override {
    const int count = static_cast<int>(nodes.size());
    for (int lane = 0; lane < count; ++lane) {
      packing_.unpack(table_.key(nodes[lane]), states_, lane);
      lanes_[lane].effects.clear();
      lanes_[lane].kept = 0;
      lanes_[lane].overflows = false;
    }
    for (int first = 0; first < model_.actions.listed(); first += expected_.most_rows()) {
      const int rows = std::min(expected_.most_rows(), model_.actions.listed() - first);
      expected_.run_rows(states_, model_.actions.rows_from(first), rows);
      for (int row = 0; row < rows; ++row) {
        note_effects(row, first + row, count);
      }
    }
    for (int lane = 0; lane < count; ++lane) {
      const bool fits =
          !lanes_[lane].overflows && std::ranges::all_of(lanes_[lane].effects, &Effect::is_small);
      const bool has_room = !fits || std::ranges::all_of(lanes_[lane].effects, [&](const Effect& effect) {
        return add_effect(nodes[lane], effect, graph);
      });
      graph.finish_node(nodes[lane], fits && has_room);
      if (!has_room) {
        return false;
      }
    }
    return true;
  }

private:
  /// How an action changes the state. Of those that do the same, the most rewarding is kept.
  struct Effect {
    std::span<const Feature> changes;
    int action = 0;
    float reward = 0;
    bool is_broken = false;
    bool is_small = true;
  };
  struct Lane {
    std::vector<Effect> effects;
    HostArray<Feature> changes;
    /// How many changes the effects hold, and where the new ones end.
    int kept = 0;
    int end = 0;
    bool overflows = false;
  };

  [[nodiscard]] bool is_uncertain(const Feature& change) const {
    return model_.transition.is_flag[change.index] != 0 && change.value > 0 && change.value < 1;
  }

  /// Whether f64 would give the same. A loss without limit is to be avoided in either.
  static bool fits_f32(const Effect& effect) {
    return effect.reward < std::numeric_limits<float>::infinity() &&
           std::ranges::all_of(
               effect.changes, [](const Feature& change) { return std::abs(change.value) < 0x1p24F; });
  }

  void note_effects(int row, int action, int count) {
    for (Lane& lane : lanes_) {
      lane.end = lane.kept;
    }
    for (int slot = 0; slot < model_.size(); ++slot) {
      const float* next = expected_.record(row, DecisionStep::Next + slot);
      // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits that differ are compared again as
      // numbers.
      if (std::memcmp(next, states_[slot], count * sizeof(float)) != 0) {
        for (int i = 0; i < count; ++i) {
          lanes_[i].changes[lanes_[i].end] = {slot, next[i]};
          lanes_[i].end += next[i] != states_[slot][i] ? 1 : 0;
        }
      }
    }
    for (int i = 0; i < count; ++i) {
      Lane& lane = lanes_[i];
      Effect effect{lane.changes.all().subspan(lane.kept, lane.end - lane.kept), action,
                    expected_.record(row, DecisionStep::Reward)[i],
                    expected_.record(row, DecisionStep::Broken)[i] != 0};
      const bool is_legal = expected_.record(row, DecisionStep::Illegal)[i] == 0;
      lane.overflows |= is_legal && !fits_f32(effect);
      if (!is_legal || !std::isfinite(effect.reward)) {
        continue;
      }
      const auto same = std::ranges::find_if(lane.effects, [&](const Effect& other) {
        return other.is_broken == effect.is_broken && std::ranges::equal(other.changes, effect.changes);
      });
      if (same == lane.effects.end()) {
        effect.is_small = std::ranges::count_if(effect.changes, [&](const Feature& f) {
                            return is_uncertain(f);
                          }) <= kGraph.most_draws;
        lane.effects.push_back(effect);
        lane.kept = lane.end;
      } else if (effect.reward > same->reward) {
        same->action = action;
        same->reward = effect.reward;
      }
    }
  }

  bool add_effect(int node, const Effect& effect, StateGraph& graph) {
    std::ranges::copy(table_.key(node), key_.begin());
    std::array<Feature, kGraph.most_draws> draws;
    unsigned count = 0;
    bool ends = false;
    for (const Feature& change : effect.changes) {
      if (is_uncertain(change)) {
        draws[count++] = change;
      } else {
        packing_.set(key_, change.index, change.value);
        ends |= change.index == model_.transition.alive;
      }
    }
    bool has_room = graph.add_action(effect.action, effect.reward, effect.is_broken);
    for (unsigned outcome = 0; outcome < 1U << count && has_room && !ends; ++outcome) {
      float probability = 1;
      for (unsigned i = 0; i < count; ++i) {
        const bool is_true = (outcome >> i & 1U) != 0;
        packing_.set(key_, draws[i].index, is_true ? 1 : 0);
        probability *= is_true ? draws[i].value : 1 - draws[i].value;
      }
      has_room = graph.add_outcome(table_.number(key_), probability);
    }
    return has_room;
  }

  TileStep expected_;
  std::vector<Lane> lanes_;
};

class SamplingExpander final : public StateExpander {
public:
  SamplingExpander(const DecisionModel& model, int capacity)
      : StateExpander(model, capacity), sampled_(*model.sampled),
        drawn_(packing_.words(), kGraph.most_drawn + 1), counts_(kGraph.most_drawn + 1) {}

  bool refine() override {
    return std::exchange(samples_, std::min(kGraph.refinement * samples_, kGraph.most_samples)) <
           kGraph.most_samples;
  }

  bool expand(std::span<const int> nodes, StateGraph& graph) override {
    for (int lane = 0; lane < model_.lanes(); ++lane) {
      packing_.unpack(table_.key(nodes[0]), states_, lane);
    }
    bool has_room = true;
    bool recurs = true;
    for (int action = 0; action < model_.actions.listed() && has_room && recurs; ++action) {
      const Score score = draw(action, nodes[0]);
      recurs = drawn_.size() <= kGraph.most_drawn;
      if (score.illegal == 0 && std::isfinite(score.value) && recurs) {
        has_room = graph.add_action(action, static_cast<float>(score.value), score.broken > 0);
        for (int i = 0; i < drawn_.size() && has_room; ++i) {
          has_room =
              graph.add_outcome(table_.number(drawn_.key(i)), counts_[i] / static_cast<float>(samples_));
        }
      }
    }
    graph.finish_node(nodes[0], has_room && recurs);
    return has_room;
  }

private:
  /// A node's actions share their noise. Nodes do not, or the errors of all would add up.
  Score draw(int action, int node) {
    const int lanes = model_.lanes();
    const int alive = model_.transition.alive;
    Score score{0, 0, 0};
    drawn_.clear();
    std::ranges::fill(counts_, 0);
    for (int first = 0; first < samples_ && score.illegal == 0; first += lanes) {
      sampled_.run_rows(states_, model_.actions.rows_from(action), 1,
                        static_cast<unsigned>(node) * samples_ + first);
      for (int lane = 0; lane < lanes; ++lane) {
        score.value += sampled_.record(0, DecisionStep::Reward)[lane] / static_cast<double>(samples_);
        score.illegal += sampled_.record(0, DecisionStep::Illegal)[lane];
        score.broken += sampled_.record(0, DecisionStep::Broken)[lane];
        if (alive < 0 || sampled_.record(0, DecisionStep::Next + alive)[lane] != 0) {
          packing_.pack(sampled_.record(0, DecisionStep::Next) + lane, lanes, key_);
          ++counts_[std::max(drawn_.number(key_), 0)]; // If there is no room, the node is dropped.
        }
      }
    }
    return score;
  }

  TileStep sampled_;
  int samples_ = kGraph.samples;
  KeyTable drawn_;
  std::vector<float> counts_;
};

} // namespace

std::unique_ptr<Expander> make_listing_expander(const DecisionModel& model, int capacity) {
  return std::make_unique<ListingExpander>(model, capacity);
}

std::unique_ptr<Expander> make_sampling_expander(const DecisionModel& model, int capacity) {
  return std::make_unique<SamplingExpander>(model, capacity);
}

} // namespace gradplan
