#pragma once

#include "knob.hpp"

namespace gradplan {

// The numbers that tune closed-loop search, each with what it trades.

constexpr struct {
  /// Up to so many joint actions are all tried. Past that, single changes and a few combinations cost less.
  int most_listed = 80;
  /// The values that are tried of numbers: in all, and at least of each.
  int levels = 80;
  int least_levels = 8;
  /// Rows that are stepped in one call, whose records should stay in the cache.
  int rows_at_once = 16;
} kActions;

constexpr struct {
  /// The steps that each lane plays between two fits. Longer windows carry returns further, and the policy changes less often.
  int window = 32;
  /// Of rollouts at the root between two halvings, however much time there is.
  int most_rounds = 200;
} kLearner;

constexpr struct {
  int most_parameters = 2000;
  /// What a tile is taken to cost: each addition of a step, and fitting each state.
  double work_seconds = 3e-10;
  double state_seconds = 2e-7;
  /// How fast the measured time of a window replaces that.
  double timing_rate = 0.3;
  /// Of a decision's time, for the graph while it acts and at the least, and at first for it and the learner together.
  double graph_share = 0.2;
  double least_graph_share = 0.02;
  double first_share = 0.6;
  /// For each lane.
  int most_test_episodes = 16;
  /// A decision's, where it has no time limit.
  int windows = 100;
} kClosedLoop;

constexpr struct {
  /// A graph's room. Only what it uses takes memory.
  double most_bytes = 64e6;
  double most_nodes = 3e5;
  int most_outcomes = 1 << 21;
  /// A state is not expanded if an action leaves more of its bools to chance.
  int most_draws = 8;
  /// For each action, where outcomes cannot be listed. More make the probabilities better, and a node costlier.
  int samples = 256;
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
  int most_states = 64;
  /// The most that an action branches on.
  int observations = 8;
  /// States below this are dropped, and weights whose logarithms round alike to this count as equal.
  double least_weight = 1e-3;
  double resolution = 0.5;
} kBeliefs;

} // namespace gradplan
