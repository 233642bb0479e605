#include "engine/shards/trainer_worker.hpp"

#include "engine/timing.hpp"

#include <gradplan/error.hpp>

namespace gradplan {
namespace {

/// Applies `visit` to a job's fields, so that one list serves for sending and for receiving.
template <class Job, class Visit> void with_job_fields(Job& job, const Visit& visit) {
  visit(job.actions, job.multipliers, job.members, job.samples, job.horizon, job.rule, job.objective,
        job.tied, job.seed, job.evaluation_seed, job.lower, job.upper, job.tape_bytes);
  if (auto& network = job.network) {
    visit(network->shape.activation, network->shape.features, network->shape.hidden, network->shape.heads,
          network->first_features, network->evaluation_samples, network->tf32, network->stepwise);
  }
}

class TrainerWorker final : public Worker {
public:
  explicit TrainerWorker(ShardDevice& device) : device_(device) {}

  Message handle(Message& request) override {
    Message answer;
    switch (request.next<TrainerRequest>()) {
    case TrainerRequest::Load: load(request); break;
    case TrainerRequest::Train: {
      Launch launch{take_changes(request)};
      request.take(launch.members, launch.first_epoch, launch.epochs, launch.cut);
      kernels_.trainer->train(launch);
      break;
    }
    case TrainerRequest::Evaluate: {
      EvaluationRequest evaluation{take_changes(request), rows_};
      request.take(evaluation.samples, evaluation.noise);
      const std::span<const Score> scores = kernels_.trainer->evaluate(*kernels_.evaluator, evaluation);
      answer.put(std::vector(scores.begin(), scores.end()));
      break;
    }
    case TrainerRequest::Clear: kernels_.trainer->clear(); break;
    case TrainerRequest::Report:
      answer.put_rows(kernels_.trainer->array(request.next<Trainer::Part>()), 0, rows_);
      break;
    case TrainerRequest::Time: {
      const TrainingJob job = take_job(request);
      answer.put(time_alone(device_.backend(), job, take_start(request)));
      break;
    }
    }
    return answer;
  }

private:
  TrainingJob take_job(Message& request) {
    TrainingJob job{request.take_program(graph_), request.take_program(exact_graph_)};
    if (request.next<bool>()) {
      job.network.emplace();
    }
    with_job_fields(job, [&](auto&... fields) { request.take(fields...); });
    return job;
  }

  const Start& take_start(Message& request) {
    request.take(start_.state, start_.horizon, start_.discount);
    return start_;
  }

  /// The rows that the leader's host has changed, and the start.
  const Start& take_changes(Message& request) {
    const auto parts = request.next<ParameterStore::Parts>();
    for (int part = 0; part < ParameterStore::kParts; ++part) {
      if (parts[part]) {
        request.take_rows(kernels_.trainer->array(static_cast<Trainer::Part>(part)), 0, rows_);
      }
    }
    return take_start(request);
  }

  void load(Message& request) {
    const TrainingJob job = take_job(request);
    auto assignment = request.next<Assignment>();
    assignment.device = &device_;
    rows_ = assignment.rows;
    kernels_.trainer = Trainer::make_shard(device_.backend(), job, assignment);
    if (request.next<std::string>() != kernels_.trainer->code().row_layout) {
      throw Error(Error::Kind::Resource,
                  "a network's samples can be shared only among GPUs, or among CPUs with the same vectors");
    }
    if (request.next<bool>()) {
      kernels_.evaluator = Evaluator::make(device_.backend(), job);
    }
    kernels_.evaluator ? kernels_.load() : kernels_.trainer->load();
  }

  ShardDevice& device_;
  Graph graph_;
  Graph exact_graph_;
  Kernels kernels_;
  Start start_;
  int rows_ = 0;
};

} // namespace

void put_job(Message& message, const TrainingJob& job) {
  message.put_program(job.step);
  message.put_program(job.exact_step);
  message.put(job.network.has_value());
  with_job_fields(job, [&](const auto&... fields) { message.put(fields...); });
}

void put_start(Message& message, const Start& start) {
  message.put(start.state, start.horizon, start.discount);
}

void put_parts(Message& message, ParameterStore& store, ParameterStore::Parts parts, const Shard& shard) {
  for (int part = 0; part < ParameterStore::kParts; ++part) {
    parts[part] = parts[part] && store.parts[part].slots() > 0;
  }
  message.put(parts);
  for (int part = 0; part < ParameterStore::kParts; ++part) {
    message.put_rows(store.parts[part], shard.first_member, parts[part] ? shard.members : 0);
  }
}

double time_alone(const Backend& backend, const TrainingJob& job, const Start& start) {
  const std::unique_ptr<Trainer> trainer = Trainer::make({backend}, job);
  trainer->load();
  return epoch_seconds(*trainer, start, quick_timer(job, kWallClock));
}

std::unique_ptr<Worker> make_trainer_worker(ShardDevice& device) {
  return std::make_unique<TrainerWorker>(device);
}

} // namespace gradplan
