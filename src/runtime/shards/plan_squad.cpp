#include "runtime/shards/plan_squad.hpp"

#include "runtime/quick_timing.hpp"

#include <algorithm>

namespace gradplan {
namespace {

enum class Order : int { Load, Run, Clear, Report, Time };

/// Applies `visit` to the fields that a follower needs. Its mapping is its own affair.
template <class Job, class Visit> void with_fields(Job& job, const Visit& visit) {
  visit(job.plans, job.samples, job.horizon, job.lower, job.upper, job.rule, job.risk, job.risk_parameter,
        job.multipliers, job.tied, job.seed, job.tape_bytes);
}

void put_job(Message& message, const Program& step, const TrainingJob& job) {
  message.put_program(step);
  with_fields(job, [&](const auto&... fields) { message.put(fields...); });
}

/// Over a few steps.
double time_alone(const Backend& backend, const Program& step, const TrainingJob& job,
                  std::span<const double> start) {
  constexpr int kMostSteps = 32;
  Trainer trainer(backend, step, job);
  trainer.load();
  return quick_epoch_seconds(
      [&](int epochs) { trainer.run(start, std::min(job.horizon, kMostSteps), 0, epochs); });
}

} // namespace

/// Outside the unnamed namespace, since it is the trainer's friend.
class PlanWorker final : public Worker {
public:
  explicit PlanWorker(FleetMember& member) : member_(member) {}

  Message obey(Message& order) override {
    Message answer;
    switch (order.next<Order>()) {
    case Order::Load: load(order); break;
    case Order::Run: run(order); break;
    case Order::Clear: trainer_->clear(); break;
    case Order::Report: answer.put_rows(trainer_->array(order.next<Trainer::Part>()), 0, plans_); break;
    case Order::Time:
      take_job(order);
      answer.put(time_alone(member_.backend(), step_, job_, order.next<std::vector<double>>()));
      break;
    }
    return answer;
  }

private:
  void take_job(Message& order) {
    step_ = order.take_program(graph_);
    with_fields(job_, [&](auto&... fields) { order.take(fields...); });
  }

  void load(Message& order) {
    take_job(order);
    auto posting = order.next<Posting>();
    posting.member = &member_;
    plans_ = posting.shard.plans;
    trainer_ = std::make_unique<Trainer>(member_.backend(), step_, job_, posting);
    trainer_->load();
  }

  void run(Message& order) {
    const auto touched = order.next<std::bitset<Trainer::kParts>>();
    for (int part = 0; part < Trainer::kParts; ++part) {
      if (touched[part]) {
        order.take_rows(trainer_->array(static_cast<Trainer::Part>(part)), 0, plans_);
      }
    }
    Launch launch;
    order.take(start_, launch.horizon, launch.first_epoch, launch.epochs, trainer_->cut_);
    launch.start = start_;
    trainer_->run_shard(launch);
  }

  FleetMember& member_;
  Graph graph_;
  Program step_;
  TrainingJob job_;
  std::unique_ptr<Trainer> trainer_;
  int plans_ = 0;
  std::vector<double> start_;
};

std::unique_ptr<Worker> make_plan_worker(FleetMember& member) {
  return std::make_unique<PlanWorker>(member);
}

PlanSquad::PlanSquad(const std::shared_ptr<Fleet>& fleet, Division division, const Program& step)
    : squad_(fleet, Trade::Plans, static_cast<int>(division.shards.size())), division_(std::move(division)),
      step_(step) {}

void PlanSquad::load(Trainer& leader) {
  squad_.work(
      [&](int member, Message& order) {
        Posting posting = leader.posting_;
        posting.shard = division_.shards[member];
        put_job(order.put(Order::Load), step_, leader.job());
        order.put(posting);
      },
      [&] {
        leader.load_shard();
        if (division_.by_samples) {
          squad_.gradient_sum();
        }
      });
}

void PlanSquad::run(Trainer& leader, const Launch& launch) {
  squad_.work(
      [&](int member, Message& order) {
        const Shard& shard = division_.shards[member];
        order.put(Order::Run, touched_);
        for (int part = 0; part < Trainer::kParts; ++part) {
          if (touched_[part]) {
            order.put_rows(leader.arrays_[part], shard.first_plan, shard.plans);
          }
        }
        order.put(std::vector(launch.start.begin(), launch.start.end()), launch.horizon, launch.first_epoch,
                  launch.epochs, leader.cut_);
      },
      [&] { leader.run_shard(launch); });
  touched_.reset();
  // Shards of samples all take the same steps, so the leader's plans are the plans.
  if (!division_.by_samples) {
    stale_.set().reset(Trainer::Rates);
  }
}

void PlanSquad::clear() {
  squad_.work([](int /*member*/, Message& order) { order.put(Order::Clear); });
  stale_.reset();
  touched_.reset();
}

void PlanSquad::collect(Trainer& leader, Trainer::Part part) {
  if (stale_[part]) {
    std::vector<Message> answers =
        squad_.work([&](int /*member*/, Message& order) { order.put(Order::Report, part); });
    for (std::size_t member = 1; member < answers.size(); ++member) {
      const Shard& shard = division_.shards[member];
      answers[member].take_rows(leader.arrays_[part], shard.first_plan, shard.plans);
    }
    stale_.reset(part);
  }
  touched_.set(part);
}

std::vector<double> time_plans(const std::shared_ptr<Fleet>& fleet, const Program& step,
                               const TrainingJob& job, std::span<const double> start) {
  return time_members(
      fleet, Trade::Plans,
      [&](Message& order) {
        put_job(order.put(Order::Time), step, job);
        order.put(std::vector(start.begin(), start.end()));
      },
      [&] { return time_alone(fleet->leader().backend(), step, job, start); });
}

} // namespace gradplan
