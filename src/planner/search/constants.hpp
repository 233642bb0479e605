#pragma once

#include "kernel/round_arguments.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

namespace gradplan {

// The numbers that tune the search, each with what it trades. The ranges of the hyper-parameters are in
// planner/population/search_spaces.hpp.

/// With no budget, a plan or a decision ends when it has converged, or at the latest after this long.
constexpr double kOfflineCapSeconds = 10;
constexpr double kOnlineCapSeconds = 1;
/// Longer launches have less overhead, but notice deadlines and cancellation later.
constexpr double kLaunchSeconds = 0.01;
/// What a kill can lose, against the time that saving takes.
constexpr double kCheckpointSeconds = 30;

/// The batch, where the options leave it open.
constexpr struct {
  int plans = 32;
  int networks = 8;
  int network_samples = 8;
  /// For each plan under noise, where selection does not average it out or the objective is a risk.
  int plan_samples = 4;
  /// There are fewer plans where they would have more parameters than this.
  double most_parameters = 1.3e8;
  double most_rollouts = 1 << 24;
} kBatch;

/// Widening the batch to fill a device.
constexpr struct {
  /// The most on a GPU: plans with no noise, plans and their samples under noise, and the same for networks.
  int plans = 4096;
  int noisy_plans = 128;
  int plan_samples = 32;
  int networks = 64;
  int network_samples = 16;
  /// A wider batch must afford so many epochs, unless it makes an epoch slower by no more than this factor.
  double least_gpu_epochs = 1000;
  double least_network_epochs = 1500;
  double least_cpu_epochs = 100;
  double free_slowdown = 1.25;
  /// By this share of the budget, the usual number of plans have the samples of all.
  double pooled_by = 0.5;
  /// The same for networks, which are slow to show the optimum that they are heading for.
  int pooled_networks = 4;
  double networks_pooled_by = 0.75;
  /// A step's cycles for a network's layers: to wait for them, and for each weight and rollout of a block.
  double layer_cycles = 3500;
  double weight_cycles = 0.07;
  /// What a search with no budget is sized for.
  double usual_seconds = 1;
  double gpu_hertz = 1.7e9;
  /// The limit on all the plans' parameters, and the GPU memory that should be free for each.
  double most_parameters = 1 << 25;
  double parameter_bytes = 64;
  /// A search does not move to a GPU that has started if fewer epochs would fit, unless they are faster than
  /// the CPU's, or once this share of its budget is spent.
  double least_moved_epochs = 100;
  double latest_move = 0.95;
  /// The same count for an online decision, which the CPU may already bring to convergence.
  double least_decision_epochs = 500;
  /// On several GPUs a decision has so long for each plan, since the host then ranks and mutates them all.
  double decision_seconds_of_plan = 4e-5;
} kFill;

/// Fitting the batch to a time limit.
constexpr struct {
  /// There are fewer members where fewer epochs would fit.
  double least_epochs = 4;
  /// Then comparisons have as few samples as this, and the first plan takes large steps: this share of a
  /// number's range, and enough to turn a bool in one epoch.
  double least_samples = 2;
  double rate = 0.2;
  double bool_step = 0.6;
  /// What a fast core does in a second: additions of a step, and multiply-adds of layers. And a fast GPU.
  double core_additions = 1e10;
  double core_products = 4e10;
  double gpu_products = 2e13;
  /// The host's time for each weight of a new network, which it draws, normalises and copies.
  double weight_seconds = 6e-8;
} kFit;

/// How a budget is cut into rounds. Long rounds waste less on evaluation; short ones select sooner.
struct Pacing {
  /// Fixed epochs are cut into about so many rounds, none shorter than this.
  int fixed_rounds;
  bool rounds_up;
  int least_fixed_epochs;
  /// Otherwise a round has a share of the epochs so far, within limits, and lasts at least a share of the
  /// time.
  double round_growth;
  double least_round_epochs;
  double most_round_epochs;
  double least_time_share;
  /// With no budget and no stages, the rounds for which the incumbent must stand still; and in a warm
  /// decision.
  int patience = 0;
  int warm_patience = 0;
  /// With no budget, so many stages that double in length fill the cap, until one gains less than this share.
  int stages = 0;
  double least_stage_gain = 0;
  /// The factor on learning rates, given the share of the budget that is spent.
  double (*annealing)(double spent, bool selects);
  /// Progress is reported after each round, and within one this often.
  double report_seconds = std::numeric_limits<double>::infinity();
};

constexpr Pacing kPlanPacing{.fixed_rounds = 8,
                             .rounds_up = true,
                             .least_fixed_epochs = 16,
                             .round_growth = 1.0 / 16,
                             .least_round_epochs = 25,
                             .most_round_epochs = 400,
                             .least_time_share = 0,
                             .patience = 40,
                             .warm_patience = 8,
                             // Selection tunes the rates where there is any.
                             .annealing = [](double spent, bool selects) {
                               return selects ? 1 : std::pow(0.01, std::min(spent * spent, 1.0));
                             }};

constexpr Pacing kNetworkPacing{
    .fixed_rounds = 30,
    .rounds_up = false,
    .least_fixed_epochs = 15,
    .round_growth = 0,
    .least_round_epochs = 15,
    .most_round_epochs = 15,
    .least_time_share = 1.0 / 30,
    .stages = 4,
    .least_stage_gain = 0.003,
    .annealing = [](double spent, bool /*selects*/) { return std::clamp(2 * (1 - spent), 0.02, 1.0); },
    .report_seconds = 0.05};

/// Learning can stand still for long, so its rounds lengthen quickly.
constexpr Pacing kValuePacing{.fixed_rounds = 30,
                              .rounds_up = false,
                              .least_fixed_epochs = 50,
                              .round_growth = 1.0 / 8,
                              .least_round_epochs = 100,
                              .most_round_epochs = 1000,
                              .least_time_share = 0,
                              .patience = 16,
                              .annealing = [](double /*spent*/, bool /*selects*/) { return 1.0; },
                              .report_seconds = 0.05};

/// Keeping a deadline.
constexpr struct {
  /// The first round may overrun by this share, or this long: without it there would be no plan at all.
  double grace_share = 0.1;
  double grace_seconds = 0.002;
  /// A round runs on to the deadline if fewer than this many of its length would fit.
  double last_round_length = 1.5;
  /// A cost that let no epoch fit is scaled by this, so that one slow measurement does not stop all
  /// decisions.
  double cost_decay = 0.8;
  /// A decision aims early by this share, or these seconds if less, plus recent overruns, up to a limit.
  double least_margin_share = 0.04;
  double ample_margin_seconds = 0.002;
  double most_margin_share = 0.25;
  /// An overrun is remembered for a few hundred decisions, so that fewer than one in a hundred are late.
  double overrun_memory = 0.997;
} kDeadline;

/// Samples for evaluation under noise. More rank better, and leave less time to train.
constexpr struct {
  /// They come in multiples of this, where they fill lanes.
  int tile = 16;
  double most_tiles = 256;
  /// A plan gets one for so many that it trained on, which costs about a sixth as much; and a comparison one
  /// for so many of the whole population's.
  double trained_per_ranking = 2;
  double trained_per_comparison = 8;
  double least = 4;
  double least_under_risk = 32;
  double most = 1024;
  double most_without_selection = 64;
  double most_rollouts = 1 << 18;
  int plan_challengers = 3;
  /// A network gets one for so many that it trained on, as if it had at least the usual samples.
  int trained_per_network_ranking = 4;
  int network_challengers = 1;
  /// What a network's evaluation kernel is mapped for, and what new networks' inputs are normalised on.
  int usual_network_samples = 64;
  int normalising_samples = 16;
} kSamples;

constexpr struct {
  /// A gain is clear if it is above this share of the value plus so many standard errors, or if the missed
  /// constraints shrink by this factor.
  double least_gain = 2e-5;
  double standard_errors = 3;
  double constraint_gain = 1.05;
  /// A challenger that loses this share of its value in f64 has overfitted the kernel's rounding.
  double largest_drift = 0.01;
} kIncumbent;

/// The least size that a step's reward is taken to have, where hyper-parameters are scaled by it.
constexpr double kLeastRewardScale = 0.01;

/// Fewer plans cannot tune themselves by selection, so their rate is annealed instead.
constexpr int kLeastSelectedPlans = 8;

constexpr kernel::SelectionRules kPlanSelection{
    // The best one in so many is copied over the worse half, once those have had a few rounds.
    .winner_ratio = 4,
    .grace_rounds = 2,
    // One in so many is an explorer, which restarts after a log-uniform number of rounds and is never
    // replaced.
    .explorer_ratio = 4,
    .least_lifetime = 3,
    .most_lifetime = 30,
    // The share of its way that a Lagrange multiplier goes in one epoch.
    .multiplier_rate = 0.05,
    // A random plan goes a log-uniform share of the way from the default to random actions, at most all of
    // it.
    .least_reach = 0.05,
    .most_reach = 3};

/// Restarting all the plans, offline and under a time limit.
constexpr struct {
  /// They have stalled if the best has not gained this share of its value for so many rounds, and for this
  /// share of the time that it took to get there.
  double least_gain = 0.02;
  int least_rounds = 12;
  double idle_share = 0.5;
  /// With no budget, a restart counts as fruitless unless it gains this share.
  double worthwhile = 1e-3;
  /// The rest of the budget refines the incumbent.
  double most_share = 0.8;
  /// Each restart multiplies the least reach of random plans, or networks, by this, up to a limit.
  double widening = 4;
  double most_widening = 16;
} kRestarts;

constexpr struct {
  /// As shares of a stage: when copies start to replace losers, and when the population is at its smallest.
  double grace = 0.1;
  double shrunk = 0.4;
  int least_members = 2;
  /// After so many rounds in which half the networks tie, within these shares of the return's spread and
  /// value, they all restart, unless less than a share of the time is left.
  int stalled_rounds = 3;
  double tie_spread = 0.01;
  double tie_value = 1e-6;
  double least_time_to_restart = 0.2;
  /// After a round that gains, the factors on the copies' rates and on the last layer's lead over the others.
  /// That speeds up a smooth problem, and falls again on a chaotic one.
  double rate_rise = 1.6;
  double output_rise = 1.5;
  double output_fall = 0.75;
  double most_output_factor = 6;
  /// The leak falls with this power of the annealing, to this share. A full one hides that a clip can be of
  /// use, and with none a network drifts back to where it has no gradient.
  double leak_power = 4;
  double last_leak = 1.0 / 3;
  /// Networks that pool their samples drift less, so theirs falls sooner and further.
  double pooled_leak_power = 12;
  double pooled_last_leak = 0.05;
  /// Networks have diverged once they lose this share of what the incumbent has gained.
  double diverged = 0.1;
  /// The steps of a wider layer's weights add up, so it takes smaller ones.
  double usual_width = 128;
  /// The ranges of `NetworkDesign::draw`'s arguments, and the first network's offset.
  double usual_offset = 0.3;
  double least_offset = 0.02;
  double most_offset = 2;
  double least_reach = 0.5;
  double most_reach = 30;
} kNetworkSelection;

/// The bonus for making boolean states true, where all actions are discrete.
constexpr struct {
  /// The share of explorers that get one, and its largest size in rewards of a step.
  double chance = 0.7;
  double most_for_plans = 300;
  double most_for_networks = 100;
  /// The share of the states that a seed does not reward.
  double unrewarded_share = 0.65;
} kExploration;

constexpr struct {
  /// Its rollouts as a share of training's: at first, and its limits. Under noise a gain is hard to prove, so
  /// the share would shrink even where the moves do good.
  double usual_share = 0.3;
  double least_share = 0.15;
  double least_noisy_share = 0.5;
  double most_share = 3;
  /// The factors on that share when it gains more for its effort than training does, and when less.
  double growth = 1.4;
  double decay = 0.6;
  /// It waits until so many batches are due, since a start costs a comparison.
  double least_batches = 6;
  /// Plans in a batch, and fewer where they would have more parameters than this.
  double plans = 32;
  double most_parameters = 1 << 24;
} kLocalSearch;

/// The solvers that run on the host beside the population.
constexpr struct {
  /// Their shares of the time: for the first solution, while they lead, once the population has stalled, and
  /// otherwise.
  double first_share = 0.3;
  double leading_share = 0.6;
  double last_share = 0.9;
  double trailing_share = 0.05;
  /// The first solution's share in a decision with no noise, and under noise, where it is less often the
  /// best.
  double online_share = 0.55;
  double noisy_share = 0.15;
  /// The factor on all these under a time limit on a GPU, which waits while the host solves.
  double gpu_factor = 0.25;
  /// The most that one call may take, where it can be taken up again.
  double pause_share = 0.1;
  /// A solver that is not the first, and was not the last to gain, has its time counted so many times.
  double handicap = 5;
  /// For how long they may go on before the first round.
  double quick_seconds = 0.05;
  /// A minimum that is not proven to be the best is believed only once the population has had so many epochs.
  int least_epochs = 100;
  /// The share of the return that makes a gain worth more work.
  double worthwhile = 1e-4;
  /// They expect to gain for as long again as their last gain took, and at least this long.
  double least_patience_seconds = 1;
  /// The most pieces of work between two rounds.
  int most_turns = 2000;
  /// For each second of the budget, the largest step, in additions, that is looked at.
  double work_of_second = 2e5;
  /// A budget this many times as long as the one that chose the solvers chooses again.
  double longer_budget = 4;
  /// Returns within the first share of each other are as good. The kernels' may be off by the second.
  double tie = 1e-6;
  double kernel_error = 1e-5;
  /// Under noise they want so many samples, or enough for so many breaks of an invariant, and need the lesser
  /// counts.
  double samples = 1024;
  double least_samples = 32;
  double breaks = 100;
  double least_breaks = 8;
  /// The share of the time for those, if so many plans are scored, and what a lifted addition costs in ground
  /// ones.
  double sampling_share = 0.15;
  double sampled_plans = 8;
  double known_cost = 5;
  int most_backoff_updates = 6;
} kSolvers;

constexpr struct {
  /// It is used if so many iterations fit, at so many additions a second, and it holds at most so many
  /// numbers.
  double least_iterations = 50;
  double additions = 2e9;
  double most_memory = 3e7;
  /// The nodes of derivatives that may be made for each second of its time.
  double nodes_of_second = 1.5e5;
  /// Fewer do for a quadratic program, or for decisions that go on from each other, over at least so many
  /// steps.
  double least_quick_iterations = 6;
  double least_look_ahead = 40;
  /// The barrier's first weight far from a solution, and near one.
  double cold_barrier = 1e-2;
  double warm_barrier = 1e-5;
  /// Of the random starts, those whose states follow from their actions. The others stay at the first state.
  double simulated_share = 0.75;
  /// As shares: of a row's size that it may be missed by, of an action's range that counts as being at its
  /// limit, and of the cost within which two minima are the same.
  double feasible = 1e-6;
  double at_limit = 1e-6;
  double same_cost = 2e-5;
  /// The best minimum is believed if it is most of at least so many, or was found so often and has stood for
  /// so many starts.
  int least_minima = 10;
  double usual_share = 0.7;
  int least_finds = 2;
  int patience = 40;
  /// The starts in vain where comparisons are frozen, and where there are choices to vary.
  int frozen_patience = 10;
  int choice_patience = 200;
} kNewton;

constexpr struct {
  /// For each second of the budget, the most ground nodes over the horizon.
  double nodes_of_second = 2e5;
  /// The tree's size for the whole program, and for a neighbourhood.
  int first_nodes = 400;
  int nodes = 100;
  /// A neighbourhood's first length in steps, and the factors on it when it is not finished, and when it is
  /// in vain.
  double first_window = 6;
  double shrink = 0.8;
  double growth = 1.1;
  /// It expects nothing more after so many that gain little.
  int patience = 30;
  /// With numbers among the actions, it is given time until so many have, whatever the population does.
  int least_patience = 15;
  /// The share of its return that a plan may lose when it is played, and the margins that are tried if it
  /// does.
  double replay_tolerance = 1e-7;
  double least_safety = 1e-10;
  double most_safety = 1e-6;
  /// If whole integers cost this share more than the bound, actions are kept to a multiple of the plan's
  /// largest.
  double leak = 1e-4;
  double reach = 100;
} kLinear;

constexpr struct {
  /// The states that are kept at first, and the actions tried in each. Each pass is four times as wide, up to
  /// so many additions, until so many in a row have gained nothing.
  int first_width = 16;
  int branching = 4;
  double most_work = 3e8;
  int patience = 3;
} kBeam;

/// Training a plan's gains.
constexpr struct {
  int samples = 56;
  /// A pass takes the next of these rates, as shares of an action's range, and lowers it by this factor.
  std::array<double, 3> rates = {0.02, 0.004, 0.001};
  double annealing = 0.03;
  int epochs = 300;
  int epochs_between_offers = 50;
  /// The passes in a row that may gain nothing.
  int patience = 3;
} kFeedback;

constexpr struct {
  /// The starts that share a launch, and fewer where they would have more parameters together than this.
  double cpu_starts = 4;
  double gpu_starts = 32;
  double parameters_of_starts = 1e5;
  double most_parameters = 2e6;
  /// It begins when the population has stalled, or has had this long.
  double least_seconds = 1.5;
} kQuasiNewton;

/// With no budget, a stall is believed after so many restarts in a row have gained nothing.
constexpr int kFruitlessRestarts = 2;

constexpr kernel::MoveChances kMoveChances{
    // A chain takes a rival's whole plan, which spreads gains, or only that rival's changes.
    .takeover = 1.0 / 32,
    .merge = 0.3,
    // Of the rest, the chance of a crossover with the population. Other moves change a run of actions or,
    // with these cumulative chances, skip a step or insert one, or else swap two.
    .crossover = 0.25,
    .change = 0.7,
    .skip = 0.8,
    .insert = 0.9,
    // After a change, the chance of another nearby.
    .further_change = 0.4,
    // The smallest shift of a number, as a share of its range.
    .least_shift = 0.003,
    // The chances that a crossover copies another object of its plan, takes whole steps, and starts at 0.
    .within_plan = 0.3,
    .whole_steps = 0.2,
    .from_first_step = 0.7,
    // A rival is the best of so many chains.
    .tournament = 32};

constexpr struct {
  /// Scenarios are not evaluated, so their convergence cannot be seen: with no budget they get this.
  std::int64_t epochs = 500;
  /// Only to report progress.
  int samples = 16;
} kHindsight;

/// How far an online decision looks, where the options leave it open.
constexpr struct {
  /// No further than the time affords so many epochs for.
  double least_epochs = 40;
  /// Fewer steps only where not even an epoch of so many fits.
  double least_steps = 2;
} kLookAhead;

/// Scoring with no count of episodes given begins none after this share of the planning time, or these
/// seconds.
constexpr struct {
  double most_share = 0.5;
  double least_seconds = 0.5;
} kScoring;

/// What placement expects of a search. It need not be exact.
constexpr struct {
  double offline_epochs = 4000;
  double online_epochs = 500;
  double round_epochs = 100;
} kTypical;

} // namespace gradplan
