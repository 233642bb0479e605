#pragma once

#include "planner/values/decision_model.hpp"

namespace gradplan {

/// Values actions in a tile of states: the mean reward, and what a network makes of the afterstate.
class ActionValues {
public:
  struct Entry {
    float value = 0;
    /// 0, or more where the action is expected to break an invariant, and yet more where it is illegal.
    float fault = 0;
    /// The same for actions with the same effect.
    std::uint32_t effect = 0;

    [[nodiscard]] bool beats(const Entry& other) const {
      return fault != other.fault ? fault < other.fault : value > other.value;
    }
  };

  explicit ActionValues(const DecisionModel& model);

  /// Values the listed actions and then each lane's combinations. `steps` are those left in each lane.
  void evaluate(const ValueNetwork& network, const Tile& states, std::span<const int> steps);
  /// The same for the mean over all lanes of several tiles, which lane 0 then holds.
  void evaluate_mean(const ValueNetwork& network, std::span<const Tile> tiles, std::span<const int> steps);

  /// Moves the numbers of each lane's action between the listed values, where that gains.
  void refine(const ValueNetwork& network, const Tile& states, std::span<const int> steps, Tile& parameters);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Entry& at(int action, int lane) const { return entries_[action * lanes_ + lane]; }
  [[nodiscard]] int best(int lane) const;
  /// Valid until the next call.
  std::span<const float> parameters(int action, int lane);
  [[nodiscard]] TileStep& expected() { return expected_; }

private:
  Entry& entry(int action, int lane) { return entries_[action * lanes_ + lane]; }
  void value_default(const ValueNetwork& network, const Tile& states, std::span<const int> steps);
  void value_listed(const ValueNetwork& network, const Tile& states);
  void combine(int lane);
  void value_combinations(const ValueNetwork& network, const Tile& states);
  void try_move(const ValueNetwork& network, const Tile& states, const ActionSet::Number& number, float move,
                Tile& parameters);
  /// From a row of the last step.
  void value_row(const ValueNetwork& network, int row, int action);

  const DecisionModel& model_;
  int lanes_;
  int count_;
  TileStep expected_;
  /// Those of the actions are followed by a refined one's, and by a trial's.
  std::vector<Entry> entries_;
  std::vector<Entry> sums_;
  std::vector<Tile> combinations_;
  /// The default action's afterstate, from which the others differ in few features, and each lane's network
  /// there.
  Tile usual_;
  std::vector<ValueNetwork::Base> bases_;
  std::vector<float> usual_values_;
  /// 0 in the lanes where nothing follows the step's mean reward.
  std::vector<float> goes_on_;
  /// For each lane, room for all features.
  std::vector<Feature> features_;
  std::vector<int> feature_counts_;
  std::vector<int> gains_;
  /// Each lane's number before a trial.
  std::vector<float> before_;
  std::vector<float> parameters_;
  std::vector<char> is_changed_;
};

} // namespace gradplan
