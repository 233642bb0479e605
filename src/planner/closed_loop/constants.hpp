#pragma once

namespace gradplan {

// The numbers that tune closed-loop search, each with what it trades.

/// How a decision's time is shared, and who acts.
constexpr struct {
  /// What a tile is taken to cost until it has been timed: each addition of a step, and fitting each state.
  double work_seconds = 3e-10;
  double state_seconds = 2e-7;
  double timing_rate = 0.3;
  /// The graph's share while it acts. That halves with each decision in which it does not, down to the least.
  double graph_share = 0.2;
  double least_graph_share = 0.02;
  /// It also keeps its share once this share of its nodes is expanded, since it may then soon close.
  double nearly_closed = 0.5;
  /// The graph's and the learner's together, which decays while the plan acts.
  double share = 0.6;
  double least_share = 0.2;
  double share_decay = 0.92;
  /// The least where an action is real. Gradients then serve well, and every part of their time shows.
  double least_real_share = 0.05;
  /// For the rollouts that choose the action. The plans get what is left.
  double rollout_share = 0.27;
  /// Of the learner's time, for testing its policy, with up to so many episodes in each lane.
  double test_share = 0.1;
  double most_test_episodes = 8;
  int offline_test_episodes = 4;
  /// The plan acts if it is ahead by so many standard errors. Rollouts also try its action, so ties go to
  /// them.
  double standard_errors = 2;
  /// With no time limit: the learner's windows in its first decision and in a later one, and the rollouts'
  /// time.
  int first_windows = 250;
  int windows = 30;
  double rollout_seconds = 0.01;
} kClosedLoop;

/// Plans from a graph, offline.
constexpr struct {
  /// Its share of the time, and that while it has found the best plan or nothing has.
  double share = 0.04;
  double leading_share = 0.5;
  /// A search with no budget does not stall before the graph has had so long.
  double least_seconds = 0.02;
  double leading_seconds = 0.5;
  /// Its first turn. Each later one is as long as all before it, since each solves the whole graph.
  double first_seconds = 0.002;
} kGraphPlans;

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
