#pragma once

namespace gradplan {

// The numbers that tune closed-loop search, each with what it trades.

/// How a decision's time is shared, and who acts.
constexpr struct {
  /// A step's parameters, and its states. The learner's memory grows with their squares.
  int most_parameters = 2000;
  int most_states = 2000;
  /// More threads would each add little, and their networks must be averaged.
  int most_threads = 16;
  /// What a tile is taken to cost until it has been timed: each addition of a step, and fitting each state.
  double work_seconds = 3e-10;
  double state_seconds = 2e-7;
  double timing_rate = 0.3;
  /// The graph's share while it acts. That halves with each decision in which it does not, down to the least.
  double graph_share = 0.2;
  double least_graph_share = 0.02;
  /// The graph's and the learner's together, which decays while the plan acts.
  double share = 0.6;
  double least_share = 0.2;
  double share_decay = 0.92;
  /// For the rollouts that choose the action. The plans get what is left.
  double rollout_share = 0.27;
  /// Of the learner's time, for testing its policy, with up to so many episodes in each lane.
  double test_share = 0.1;
  double most_test_episodes = 8;
  /// The plan acts if it is ahead by so many standard errors. Rollouts also try its action, so ties go to
  /// them.
  double standard_errors = 2;
  /// With no time limit: the learner's windows in its first decision and in a later one, and the rollouts'
  /// time.
  int first_windows = 250;
  int windows = 30;
  double rollout_seconds = 0.01;
} kClosedLoop;

constexpr struct {
  /// Up to so many joint actions are all tried. Past that, single changes and a few combinations cost less.
  int most_listed = 80;
  /// The values that are tried of numbers: in all, and at least of each.
  int levels = 46;
  int least_levels = 6;
  /// Rows that are stepped in one call, whose records should stay in the cache.
  int rows_at_once = 16;
} kActions;

/// Temporal-difference learning.
constexpr struct {
  /// The steps that each lane plays between two fits. Longer windows carry returns further, but the policy
  /// changes less often. They grow by a step in so many windows.
  int least_window = 4;
  int most_window = 32;
  int window_growth = 24;
  /// How much of later errors a target takes, and how much of that for the part that only a draw explains.
  float lambda = 0.65F;
  float draw_share = 0.1F;
  /// Adam's first rate, which falls with the root of the windows past `steady_windows`.
  double rate = 0.035;
  double steady_windows = 150;
  /// The discount starts lower by this share, which fades over so many windows.
  double myopia = 0.3;
  double myopic_windows = 40;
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
  double archive_starts = 0.5;
  double earlier_starts = 0.5;
  /// A start is the rarest of up to so many cells. One state in so many renews a cell.
  int tournament = 8;
  int renewal = 4;
  /// The most cells that one state is copied to.
  int most_copies = 4;
} kExploring;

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
  int batch = 64;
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

constexpr struct {
  /// A graph's room. Only what it uses takes memory.
  double most_bytes = 64e6;
  double most_nodes = 3e5;
  int most_outcomes = 1 << 21;
  /// A state is not expanded if an action leaves more of its bools to chance.
  int most_draws = 8;
  /// For each action, where outcomes cannot be listed. More make the probabilities better, and a node
  /// costlier.
  int samples = 256;
  /// A closed graph is built again with so many times the samples, up to a limit, while that fits.
  int refinement = 4;
  int most_samples = 65536;
  /// A state is not expanded if an action's samples end in more states.
  int most_drawn = 128;
  /// Novelty looks at so many words of a state.
  int novel_words = 16;
  /// One batch in so many goes to the nearest nodes, whatever is novel.
  unsigned near_turn = 3;
  /// What backing up an outcome is taken to cost, until so many have been timed.
  double solving_seconds = 2e-9;
  double timed_work = 1e5;
  /// Solving may take this long even in a decision that has no time.
  double least_seconds = 1e-4;
} kGraph;

constexpr struct {
  /// For each action of a belief, which is not expanded if it has more than `most_states`.
  int samples = 128;
  int most_samples = 2048;
  int most_states = 64;
  /// The most that an action branches on.
  int observations = 8;
  /// States below this are dropped, and weights whose logarithms round alike to this count as equal.
  double least_weight = 1e-3;
  double resolution = 0.3;
  /// A decision is made for its own belief.
  double root_resolution = 0.01;
} kBeliefs;

} // namespace gradplan
