#pragma once

namespace gradplan {

// The numbers that tune learned values, each with what it trades.

/// One value for states that are bools, and one for numbers, which are dense and can drift without limit.
struct ByStates {
  double flags;
  double numbers;

  /// For a model with this share of numbers.
  [[nodiscard]] constexpr double at(double share) const { return flags + share * (numbers - flags); }
};

constexpr struct {
  /// Up to so many joint actions are all tried. Past that, single changes and a few combinations cost less.
  int most_listed = 80;
  /// The values that are tried of numbers: in all, and at least of each.
  int levels = 46;
  int least_levels = 6;
  /// The chosen action's numbers then move by half their spacing, a quarter and so on, so many times.
  int refinements = 3;
  /// Rows that are stepped in one call, whose records should stay in the cache.
  int rows_at_once = 16;
} kActions;

/// Temporal-difference learning.
constexpr struct {
  /// A step's parameters, and its states. Memory grows with their squares.
  int most_parameters = 2000;
  int most_states = 2000;
  /// More workers would each add little, and their networks must be averaged. Fixed epochs have the same
  /// number on any machine.
  int most_workers = 16;
  int fixed_workers = 4;
  /// The steps that each lane plays between two fits. Longer windows carry returns further, but the policy
  /// changes less often. They grow by a step in so many windows.
  int least_window = 4;
  int most_window = 32;
  int window_growth = 24;
  /// How much of later errors a target takes, and how much of that for the part that only a draw explains.
  float lambda = 0.65F;
  float draw_share = 0.1F;
  /// Adam's first rate, which falls with the root of the windows past `steady_windows`.
  ByStates rate = {0.035, 0.02};
  double steady_windows = 150;
  /// A function goes on at no lower a rate than after so many windows: when the model has changed, and when
  /// it was saved.
  int windows_after_update = 300;
  int windows_after_saving = 10000;
  /// The discount starts lower by this share, which fades over so many windows.
  double myopia = 0.3;
  ByStates myopic_windows = {40, 100};
  /// The network that acts averages over this share of the windows, and over at most so many.
  double averaged_share = 0.125;
  double most_averaged = 33;
  /// Once no action has mattered for so many steps, the reward is taken to stay as it is. That needs so many
  /// episodes that did stay so, and more for each that did not; a share still goes on to check.
  int idle_steps = 2;
  int idle_proofs = 16;
  int proofs_per_exception = 50;
  double idle_checks = 0.05;
} kLearner;

constexpr struct {
  /// The noise on an episode's action values lies between these shares of the returns' scale.
  double least_temperature = 0.003;
  double most_temperature = 0.3;
  /// The share of episodes that also act at random, with a chance from this up at each step.
  double random_episodes = 0.1;
  double least_randomness = 0.1;
  /// The share that start from the archive, and of those the share that get more steps than their state had.
  ByStates archive_starts = {0.5, 0.1};
  double earlier_starts = 0.5;
  /// A start is the rarest of up to so many cells. One state in so many renews a cell.
  int tournament = 8;
  int renewal = 4;
  /// The most cells that one state is copied to.
  int most_copies = 4;
} kExploring;

/// The price of breaking an invariant.
constexpr struct {
  /// Of the breaks that the confidence allows. They are counted over all steps, and gather at some.
  double aimed_share = 0.3;
  double least_allowed = 1e-3;
  /// In mean rewards of a step: the first price, and the most that the allowed breaks may cost a step. A
  /// higher price drowns the rewards in noise.
  double first = 5;
  double most_loss = 0.45;
  /// How far a window moves its logarithm, for each multiple of the allowed breaks up to a limit.
  double rate = 0.001;
  double most_excess = 4;
} kBreaks;

/// The value network, and its fit.
constexpr struct {
  /// The range of the first weights, and of the first biases.
  double weight_range = 0.2;
  double bias_range = 1;
  /// The share of the units that read one independent part, if there are no more parts than this.
  double own_units = 0.8;
  int most_parts = 24;
  /// The output weights that all steps share fade out over the last so many.
  float fading_steps = 16;
  ByStates batch = {64, 32};
  float momentum = 0.8F;
  float decay = 0.99F;
  float least_square = 1e-9F;
  /// The output weights' rate, as a share of the others' times the returns' scale.
  float output_rate = 0.07F;
  /// How fast each sample moves the mean for its steps, and the level of all values.
  float offset_rate = 0.003F;
  float level_rate = 0.03F;
  /// How fast a batch moves a feature's mean, which is ignored below the same number.
  float centre_rate = 0.05F;
} kValues;

/// The rollouts that choose an action.
constexpr struct {
  /// More steps hide more of the network's errors, and add noise.
  int depth = 3;
  int candidates = 8;
  /// Tiles for each thread and action: fewer are noisier than the network, and more between two halvings are
  /// wasted.
  int least_rounds = 2;
  int most_rounds = 200;
  /// The most particles that the candidates are ranked on.
  int particles = 128;
} kRollouts;

} // namespace gradplan
