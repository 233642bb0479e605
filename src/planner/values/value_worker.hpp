#pragma once

#include "engine/score.hpp"
#include "planner/values/action_values.hpp"
#include "planner/values/break_price.hpp"
#include "planner/values/state_archive.hpp"

namespace gradplan {

/// Sums over episodes that were played greedily from the root.
struct Returns {
  int episodes = 0;
  double sum = 0;
  double squares = 0;
  double illegal = 0;
  double broken = 0;

  void add(const Returns& other);
  [[nodiscard]] Score score() const;
};

/// One thread's part in learning values: it plays an episode in each lane, and fits its own copy of the
/// network to their lambda-returns.
class ValueWorker {
public:
  ValueWorker(const DecisionModel& model, std::uint64_t seed);

  /// Drops the episodes under way, for a new root.
  void begin();
  /// Plays a window of so many steps.
  void play(const Root& root, int window, double discount);
  [[nodiscard]] const WindowTotals& totals() const { return totals_; }
  /// Fits the network to that window.
  void fit(float rate);
  /// Plays a window of greedy steps of another network, and counts the episodes that end, up to `episodes` in
  /// each lane. Returns whether all have.
  bool test(const ValueNetwork& tested, const Root& root, int episodes);
  /// Of the test since `begin`.
  [[nodiscard]] const Returns& returns() const { return returns_; }
  /// Adds to each total what a tile of episodes earns that begins with that action and then follows `tested`,
  /// which also values their ends. All actions have the same starts and noise. It drops the episodes under
  /// way.
  void roll_out(const ValueNetwork& tested, const Root& root, std::span<const float> actions,
                std::span<double> totals);
  [[nodiscard]] ActionValues& values() { return values_; }

  ValueNetwork network;
  /// What `play` and `roll_out` charge for a step that breaks an invariant.
  float break_price = 0;

private:
  struct Episode {
    /// The size of the noise on its action values, as a share of the returns' scale.
    float temperature = 0;
    /// The chance that a step takes any action, whatever its value.
    float randomness = 0;
    /// The steps in a row in which no action mattered and the reward was the same.
    int idle_steps = 0;
    float idle_reward = 0;
    /// The lane's episodes before it.
    int ended = 0;
    double weight = 1;
    Returns returns;
  };
  /// One lane's step. Its features are the state's and then the afterstate's.
  struct Step {
    int steps = 0;
    int state_features = 0;
    int afterstate_features = 0;
    float state_value = 0;
    float best_value = 0;
    /// How far the action's value was below the best.
    float regret = 0;
    float afterstate_value = 0;
    /// The reward less its mean, and what was left of the return if the episode ended.
    float surprise = 0;
    bool is_last = false;
    float state_target = 0;
    float afterstate_target = 0;
  };

  void start_episode(int lane, const Root& root, bool explores);
  int choose(int lane, int best);
  /// Steps all lanes by the actions in `parameters_`.
  void advance();
  /// Ends the lane's episode if it is over, or idle for good. Returns the rest of its return from the next
  /// step on.
  std::optional<double> end_of_episode(int lane, double discount);
  [[nodiscard]] std::span<Feature> room(int step) {
    return std::span(features_).subspan(std::size_t{2} * step * model_.size(),
                                        std::size_t{2} * model_.size());
  }
  [[nodiscard]] bool breaks(int lane) const { return sampled_.record(0, DecisionStep::Broken)[lane] != 0; }
  void set_targets();

  const DecisionModel& model_;
  int lanes_;
  /// Of the last `play`.
  int window_ = 0;
  double discount_ = 1;
  WindowTotals totals_;
  Random random_;
  unsigned noise_;
  ActionValues values_;
  TileStep sampled_;
  ValueTrainer trainer_;
  StateArchive archive_;
  Tile states_;
  Tile parameters_;
  std::vector<int> steps_left_;
  std::vector<Episode> episodes_;
  std::vector<Step> steps_;
  std::vector<Feature> features_;
  std::vector<Feature> last_features_;
  std::vector<float> state_;
  std::vector<int> order_;
  ValueNetwork::Base base_;
  float scale_ = 0;
  /// Of the idle episodes that went on, those that stayed idle and those that did not.
  int stayed_idle_ = 0;
  int woke_ = 0;
  Returns returns_;
};

} // namespace gradplan
