#include "planner/search/judge.hpp"

#include "planner/search/judge_squad.hpp"
#include "planner/search/score_returns.hpp"

namespace gradplan {

bool Score::beats(const Score& other) const {
  if (illegal != other.illegal) {
    return illegal < other.illegal;
  }
  return broken != other.broken ? broken < other.broken : value > other.value;
}

Judge::Judge(const Task& task, const Backend& backend, const Objective& objective, unsigned seed,
             int rollouts)
    : Judge({task.judging(), static_cast<int>(task.slots().size()), objective, seed, rollouts}, backend) {}

Judge::Judge(const JudgeJob& job, const Backend& backend)
    : rollouts_(backend, job.step, job.parameters, job.rollouts), objective_(job.objective), seed_(job.seed) {
  if (backend.fleet && job.rollouts >= JudgeSquad::kLeastPlans) {
    squad_ = std::make_unique<JudgeSquad>(backend.fleet, job);
  }
}

Judge::~Judge() = default;

void Judge::load_followers() {
  if (squad_) {
    squad_->load();
  }
}

void Judge::reserve(int count, int samples) {
  rollouts_.reserve(count, samples);
  scores_.reserve(count);
  returns_.reserve(samples);
}

std::span<const Score> Judge::score(const Outlook& outlook, const TiledArray& plans, int count,
                                    int step_slots, int samples) {
  RolloutRequest request{outlook.state,   &plans,           count, step_slots, samples,
                         outlook.horizon, outlook.discount, seed_, epoch_};
  scores_.resize(count);
  const auto score_first = [&](int own) {
    request.count = own;
    rollouts_.run(request);
    for (int plan = 0; plan < own; ++plan) {
      scores_[plan] = summarize(plan, samples);
    }
  };
  squad_&& count >= JudgeSquad::kLeastPlans ? squad_->score(request, scores_, score_first)
                                            : score_first(count);
  return scores_;
}

Score Judge::summarize(int plan, int samples) {
  double illegal = 0;
  double broken = 0;
  returns_.resize(samples);
  for (int sample = 0; sample < samples; ++sample) {
    returns_[sample] = rollouts_.total(plan, sample, kernel::Reward);
    illegal += rollouts_.total(plan, sample, kernel::Illegal) / samples;
    broken += rollouts_.total(plan, sample, kernel::Broken) / samples;
  }
  return score_returns(returns_, illegal, broken, objective_);
}

} // namespace gradplan
