#include "runtime/shards/network_squad.hpp"

#include "runtime/quick_timing.hpp"

#include <gradplan/error.hpp>

#include <utility>

namespace gradplan {
namespace {

enum class Order : int { Load, Run, Time };

/// Applies `visit` to the fields that a follower needs. Its mapping is its own affair.
template <class Job, class Visit> void with_fields(Job& job, const Visit& visit) {
  visit(job.shape.activation, job.shape.features, job.shape.hidden, job.shape.heads, job.parameters,
        job.networks, job.samples, job.horizon, job.rule, job.risk, job.risk_parameter, job.seed, job.tf32,
        job.stepwise);
}

void put_job(Message& message, const Program& step, const NetworkJob& job, const std::vector<double>& start) {
  message.put_program(step);
  with_fields(job, [&](const auto&... fields) { message.put(fields..., start); });
}

NetworkBank empty_bank(const Backend& backend, const NetworkJob& job) {
  return {backend, job.shape, job.networks, std::vector<double>(job.shape.features)};
}

double time_alone(const Backend& backend, const Program& step, const NetworkJob& job,
                  const std::vector<double>& start) {
  NetworkBank bank = empty_bank(backend, job);
  NetworkTrainer trainer(backend, step, job, start);
  trainer.load(bank);
  return quick_epoch_seconds([&](int epochs) { trainer.run(bank, job.networks, 0, epochs); });
}

class NetworkWorker final : public Worker {
public:
  explicit NetworkWorker(FleetMember& member) : member_(member) {}

  Message obey(Message& order) override {
    Message answer;
    switch (order.next<Order>()) {
    case Order::Load: load(order); break;
    case Order::Run: run(order); break;
    case Order::Time:
      take_job(order);
      answer.put(time_alone(member_.backend(), step_, job_, start_));
      break;
    }
    return answer;
  }

private:
  void take_job(Message& order) {
    step_ = order.take_program(graph_);
    with_fields(job_, [&](auto&... fields) { order.take(fields..., start_); });
  }

  void load(Message& order) {
    take_job(order);
    auto posting = order.next<Posting>();
    posting.member = &member_;
    bank_ = std::make_unique<NetworkBank>(empty_bank(member_.backend(), job_));
    if (order.next<std::string>() != to_source(bank_->layout())) {
      throw Error(Error::Kind::Resource,
                  "a network's samples can be shared only among GPUs, or among CPUs with the same vectors");
    }
    trainer_ = std::make_unique<NetworkTrainer>(member_.backend(), step_, job_, start_, posting);
    trainer_->load(*bank_);
  }

  void run(Message& order) {
    const auto extent = order.next<NetworkTrainer::Extent>();
    if (std::exchange(extent_, extent) != extent) {
      trainer_->cut_epochs(extent);
    }
    order.take_rows(bank_->settings(), 0, job_.networks);
    if (order.next<bool>()) {
      for (TiledArray* array : bank_->arrays()) {
        order.take_rows(*array, 0, array->rows());
      }
    }
    int networks = 0;
    unsigned first_epoch = 0;
    int epochs = 0;
    order.take(networks, first_epoch, epochs);
    trainer_->run(*bank_, networks, first_epoch, epochs);
  }

  FleetMember& member_;
  Graph graph_;
  Program step_;
  NetworkJob job_;
  std::vector<double> start_;
  std::unique_ptr<NetworkBank> bank_;
  std::unique_ptr<NetworkTrainer> trainer_;
  NetworkTrainer::Extent extent_ = NetworkTrainer::Extent::Whole;
};

} // namespace

std::unique_ptr<Worker> make_network_worker(FleetMember& member) {
  return std::make_unique<NetworkWorker>(member);
}

NetworkSquad::NetworkSquad(const std::shared_ptr<Fleet>& fleet, int members, Program step)
    : squad_(fleet, Trade::Networks, members), step_(std::move(step)) {}

void NetworkSquad::load(NetworkTrainer& leader, NetworkBank& bank) {
  const NetworkJob& job = leader.job();
  const std::vector<Shard> shards = leader.backend_.fleet->divide_samples(job.networks, job.samples);
  squad_.work(
      [&](int member, Message& order) {
        Posting posting = leader.posting_;
        posting.shard = shards[member];
        put_job(order.put(Order::Load), step_, job, leader.start_);
        order.put(posting, to_source(bank.layout()));
      },
      [&] {
        leader.load_shard(bank);
        squad_.gradient_sum();
      });
}

void NetworkSquad::run(NetworkTrainer& leader, NetworkBank& bank, int networks, unsigned first_epoch,
                       int epochs) {
  const bool edited = std::exchange(edits_, bank.edits()) != bank.edits();
  // Rows past the job's, such as a champion's, are never trained.
  const int rows = leader.job().networks;
  squad_.work(
      [&](int /*member*/, Message& order) {
        order.put(Order::Run, leader.extent_).put_rows(bank.settings(), 0, rows);
        order.put(edited);
        for (const TiledArray* array : bank.arrays()) {
          order.put_rows(*array, 0, edited ? std::min(array->rows(), rows) : 0);
        }
        order.put(networks, first_epoch, epochs);
      },
      [&] { leader.run_shard(bank, networks, first_epoch, epochs); });
}

std::vector<double> time_networks(const std::shared_ptr<Fleet>& fleet, const Program& step,
                                  const NetworkJob& job, const std::vector<double>& start) {
  return time_members(
      fleet, Trade::Networks, [&](Message& order) { put_job(order.put(Order::Time), step, job, start); },
      [&] { return time_alone(fleet->leader().backend(), step, job, start); });
}

} // namespace gradplan
