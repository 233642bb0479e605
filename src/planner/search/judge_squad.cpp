#include "planner/search/judge_squad.hpp"

#include <algorithm>
#include <utility>

namespace gradplan {
namespace {

/// Its first order makes its judge, and each later one has plans to score.
class JudgeWorker final : public Worker {
public:
  explicit JudgeWorker(FleetMember& member) : backend_(member.backend()) {}

  Message obey(Message& order) override {
    Message answer;
    if (judge_) {
      answer.put(score(order));
    } else {
      JudgeJob job{order.take_program(graph_)};
      order.take(job.parameters, job.objective, job.seed, job.rollouts);
      judge_ = std::make_unique<Judge>(job, backend_);
      judge_->rollouts().load();
    }
    return answer;
  }

private:
  std::vector<Score> score(Message& order) {
    Outlook outlook;
    int count = 0;
    int step_slots = 0;
    int samples = 0;
    std::int64_t slots = 0;
    order.take(outlook.state, outlook.horizon, outlook.discount, count, step_slots, samples, slots);
    judge_->set_noise(order.next<unsigned>());
    if (plans_.rows() < count || plans_.slots() != slots) {
      plans_ = TiledArray(backend_, count, slots, judge_->rollouts().plan().body.mapping.lanes);
    }
    order.take_rows(plans_, 0, count);
    const std::span<const Score> scores = judge_->score(outlook, plans_, count, step_slots, samples);
    return {scores.begin(), scores.end()};
  }

  Backend backend_;
  Graph graph_;
  std::unique_ptr<Judge> judge_;
  TiledArray plans_;
};

} // namespace

std::unique_ptr<Worker> make_judge_worker(FleetMember& member) {
  return std::make_unique<JudgeWorker>(member);
}

JudgeSquad::JudgeSquad(const std::shared_ptr<Fleet>& fleet, const JudgeJob& job)
    : fleet_(fleet), job_(job), squad_(fleet, Trade::Judging, std::min(fleet->size(), kLeastPlans)) {}

void JudgeSquad::load() {
  if (!std::exchange(is_loaded_, true)) {
    squad_.work([&](int /*member*/, Message& order) {
      order.put_program(job_.step);
      order.put(job_.parameters, job_.objective, job_.seed, job_.rollouts);
    });
  }
}

void JudgeSquad::score(const RolloutRequest& request, std::span<Score> scores,
                       const std::function<void(int)>& own_part) {
  load();
  const auto speeds = std::span(fleet_->speeds).first(std::min(fleet_->size(), kLeastPlans));
  const std::vector<Shard> shards = divide_batch(request.count, 1, false, speeds).shards;
  std::vector<Message> answers = squad_.work(
      [&](int member, Message& order) {
        const Shard& shard = shards[member];
        order.put(std::vector(request.start.begin(), request.start.end()), request.horizon, request.discount,
                  shard.plans, request.step_slots, request.samples, request.plans->slots(), request.epoch);
        order.put_rows(*request.plans, shard.first_plan, shard.plans);
      },
      [&] { own_part(shards.front().plans); });
  for (std::size_t member = 1; member < answers.size(); ++member) {
    std::ranges::copy(answers[member].next<std::vector<Score>>(), scores.begin() + shards[member].first_plan);
  }
}

} // namespace gradplan
