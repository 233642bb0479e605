#include "planner/local_search/local_moves.hpp"

#include "engine/round/action_slots.hpp"
#include "planner/search/constants.hpp"

#include <algorithm>

namespace gradplan {
namespace {

int steps_in(ParameterStore& store) {
  return static_cast<int>(store.policy_size() / std::max(store.step_slots, 1));
}

} // namespace

LocalMoves::LocalMoves(const Task& task, Evaluator& evaluator, int count, Random& random)
    : evaluator_(evaluator), round_(evaluator.round()), random_(random), count_(count),
      actions_(static_cast<int>(task.slots().size())), candidates_(evaluator.make_store(count)),
      plans_(evaluator.backend(), count, candidates_[ParameterStore::Parameters].slots()),
      start_(round_, actions_, steps_in(candidates_)), best_(round_, actions_, steps_in(candidates_)),
      slots_(round_, action_slots(task)), scores_(round_, std::vector<Score>(count)),
      patches_(round_, std::vector<kernel::Patches>(count)) {}

void LocalMoves::start(std::span<const double> steps, EvaluationRequest request) {
  for (TiledArray* plans : {&plans_, &candidates_[ParameterStore::Parameters]}) {
    start_.write(*plans, actions_, {0, count_}, steps);
  }
  request.count = 1;
  first_ = evaluator_.score(candidates_, request)[0];
  std::ranges::fill(scores_.items, first_);
  scores_.send();
}

void LocalMoves::try_moves(EvaluationRequest request, Trainer& donors, int donor_count) {
  kernel::MoveArguments arguments{.plans = round_.writes(plans_, actions_),
                                  .candidates =
                                      round_.writes(candidates_[ParameterStore::Parameters], actions_),
                                  .start = round_.reads(start_.staged(), actions_),
                                  .donors = round_.reads(donors.parameters(), donors.job().step_slots()),
                                  .donor_count = donor_count,
                                  .scores = scores_.address(),
                                  .tried = nullptr,
                                  .patches = patches_.address(),
                                  .slots = slots_.address(),
                                  .actions = actions_,
                                  .chains = count_,
                                  .horizon = request.start.horizon,
                                  .seed = random_.seed(),
                                  .chances = kMoveChances};
  round_.propose(arguments);
  request.count = count_;
  arguments.tried = evaluator_.score_for_round(candidates_, request);
  arguments.candidates = round_.writes(candidates_[ParameterStore::Parameters], actions_);
  round_.settle(arguments);
}

bool LocalMoves::take_best(std::span<double> steps) {
  const std::span<const Score> scores = scores_.fetch(count_);
  const auto best = std::ranges::min_element(scores, &Score::beats);
  best_.read(plans_, actions_, static_cast<int>(best - scores.begin()), steps);
  return best->beats(first_);
}

} // namespace gradplan
