#include "engine/shards/sharded_trainer.hpp"

#include "engine/timing.hpp"

#include <gradplan/error.hpp>

#include <algorithm>

namespace gradplan {
namespace {

enum class TrainerRequest : int { Load, Train, Evaluate, Clear, Fetch, Time };

/// Applies `visit` to a job's fields, so that one list serves for sending and for receiving.
template <class Job, class Visit> void with_job_fields(Job& job, const Visit& visit) {
  visit(job.actions, job.multipliers, job.members, job.samples, job.horizon, job.rule, job.objective,
        job.tied, job.has_belief, job.seed, job.evaluation_seed, job.lower, job.upper, job.tape_bytes);
  if (auto& network = job.network) {
    visit(network->shape.activation, network->shape.features, network->shape.hidden, network->shape.heads,
          network->first_features, network->evaluation_samples, network->tf32, network->stepwise);
  }
}

/// Null stands for none, or for no change.
void put_series(Message& message, const SeriesArray* series) {
  message.put(series != nullptr);
  if (series != nullptr) {
    message.put(series->values, series->version);
  }
}

/// Its mapping is not sent: each device chooses its own.
void put_job(Message& message, const TrainingJob& job) {
  put_series(message, series_of(job.step).get());
  message.put_program(job.step);
  message.put_program(job.exact_step);
  message.put(job.network.has_value());
  with_job_fields(job, [&](const auto&... fields) { message.put(fields...); });
}

void put_start(Message& message, const Start& start) {
  message.put(start.state, start.horizon, start.discount, start.particles, start.belief);
}

/// The shard's rows of these parts.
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

/// A follower's side.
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
    case TrainerRequest::Fetch:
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
  void take_series(Message& request) {
    if (request.next<bool>()) {
      request.take(series_->values, series_->version);
      graph_.series = exact_graph_.series = series_;
    }
  }

  TrainingJob take_job(Message& request) {
    take_series(request);
    TrainingJob job{request.take_program(graph_), request.take_program(exact_graph_)};
    if (request.next<bool>()) {
      job.network.emplace();
    }
    with_job_fields(job, [&](auto&... fields) { request.take(fields...); });
    return job;
  }

  const Start& take_start(Message& request) {
    request.take(start_.state, start_.horizon, start_.discount, start_.particles, start_.belief);
    return start_;
  }

  /// The rows and the series that the leader's host has changed, and the start.
  const Start& take_changes(Message& request) {
    const auto parts = request.next<ParameterStore::Parts>();
    for (int part = 0; part < ParameterStore::kParts; ++part) {
      if (parts[part]) {
        request.take_rows(kernels_.trainer->array(static_cast<Trainer::Part>(part)), 0, rows_);
      }
    }
    take_series(request);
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
  std::shared_ptr<SeriesArray> series_ = std::make_shared<SeriesArray>();
  Graph graph_;
  Graph exact_graph_;
  Kernels kernels_;
  Start start_;
  int rows_ = 0;
};

/// The leader has a row for every member. Rows are fetched only when the host asks for a part, and sent back
/// with the next request, so the epochs in between exchange none.
class ShardedTrainer final : public Trainer {
public:
  ShardedTrainer(const Devices& devices, TrainingJob given)
      : Trainer(devices, std::move(given)), division_(devices.group->divide(job())),
        workers_(devices.group, WorkerKind::Trainer, shards()),
        assignment_{division_.shards.front(), job().members, division_.by_samples, {},
                    &devices.group->leader(), shards()},
        leader_(make_shard(backend(), job(), assignment_)) {}

  [[nodiscard]] const TrainerCode& code() const override { return leader_->code(); }

  void load() override {
    const auto write = [&](int device, Message& request) {
      Assignment assignment = assignment_;
      assignment.shard = division_.shards[device];
      assignment.rows = assignment.shard.members;
      assignment.shared_plan = code().form.shared_plan;
      put_job(request.put(TrainerRequest::Load), job());
      request.put(assignment, code().row_layout, shards_evaluate());
    };
    workers_.work(write, [&] {
      leader_->load();
      if (division_.by_samples) {
        workers_.gradient_sum();
      }
    });
  }

  void train(const Launch& launch) override {
    send(
        TrainerRequest::Train, launch.start, [&] { leader_->train(launch); }, launch.members,
        launch.first_epoch, launch.epochs, launch.cut);
    // Shards of samples all take the same steps, so the leader's rows stay up to date.
    if (!division_.by_samples) {
      stale_.set(Part::Parameters).set(Part::FirstMoments).set(Part::SecondMoments).set(Part::Settings);
    }
  }

  /// Each device scores its own members, unless the evaluator is on a device outside the group.
  std::span<const Score> evaluate(Evaluator& evaluator, const EvaluationRequest& request) override {
    if (!shards_evaluate() || evaluator.backend().device != backend().device ||
        request.count < job().members) {
      return Trainer::evaluate(evaluator, request);
    }
    const auto own_part = [&] {
      const std::span<const Score> own = leader_->evaluate(
          evaluator, {request.start, assignment_.shard.members, request.samples, request.noise});
      scores_.assign(own.begin(), own.end());
    };
    std::vector<Message> answers =
        send(TrainerRequest::Evaluate, request.start, own_part, request.samples, request.noise);
    for (int device = 1; device < shards(); ++device) {
      std::ranges::copy(answers[device].next<std::vector<Score>>(), std::back_inserter(scores_));
    }
    return scores_;
  }

  ParameterStore& store(ParameterStore::Parts parts) override {
    ParameterStore& all = leader_->store(parts);
    for (int part = 0; (stale_ & parts).any(); ++part) {
      if (stale_[part] && parts[part]) {
        fetch(static_cast<Part>(part), all.parts[part]);
      }
    }
    changed_ |= parts;
    return all;
  }

  void clear() override {
    workers_.work([](int /*device*/, Message& request) { request.put(TrainerRequest::Clear); },
                  [&] { leader_->clear(); });
    stale_.reset();
    changed_.reset();
  }

private:
  [[nodiscard]] int shards() const { return static_cast<int>(division_.shards.size()); }
  [[nodiscard]] bool shards_evaluate() const {
    return shards() > 1 && !division_.by_samples && !job().tied && !job().exact_step.outputs.empty();
  }

  /// A request that carries the rows which the host may have changed.
  std::vector<Message> send(TrainerRequest kind, const Start& start, const std::function<void()>& own_part,
                            const auto&... fields) {
    const auto write = [&](int device, Message& request) {
      put_parts(request.put(kind), leader_->store(changed_), changed_, division_.shards[device]);
      put_series(request, series_ && series_->version != sent_version_ ? series_.get() : nullptr);
      put_start(request, start);
      request.put(fields...);
    };
    std::vector<Message> answers = workers_.work(write, own_part);
    sent_version_ = series_ ? series_->version : 0;
    changed_.reset();
    return answers;
  }

  void fetch(Part part, TiledArray& rows) {
    std::vector<Message> answers =
        workers_.work([&](int /*device*/, Message& request) { request.put(TrainerRequest::Fetch, part); });
    for (int device = 1; device < shards(); ++device) {
      answers[device].take_rows(rows, division_.shards[device].first_member,
                                division_.shards[device].members);
    }
    stale_.reset(part);
  }

  Division division_;
  WorkerSet workers_;
  Assignment assignment_;
  std::unique_ptr<Trainer> leader_;
  /// The parts that the followers have changed, and those that the host may have.
  ParameterStore::Parts stale_;
  ParameterStore::Parts changed_;
  std::vector<Score> scores_;
  std::shared_ptr<const SeriesArray> series_ = series_of(job().step);
  unsigned sent_version_ = 0;
};

} // namespace

std::unique_ptr<Trainer> make_sharded_trainer(const Devices& devices, TrainingJob job) {
  return std::make_unique<ShardedTrainer>(devices, std::move(job));
}

std::unique_ptr<Worker> make_trainer_worker(ShardDevice& device) {
  return std::make_unique<TrainerWorker>(device);
}

Devices group_of(const std::vector<Backend>& backends, DeviceGroup::Warn warn) {
  const WorkerFactory trainers = [](WorkerKind /*kind*/, ShardDevice& device) {
    return make_trainer_worker(device);
  };
  return {backends.front(), std::make_shared<DeviceGroup>(backends, trainers, std::move(warn))};
}

std::vector<double> time_devices(const std::shared_ptr<DeviceGroup>& group, TrainingJob job,
                                 const Start& start) {
  const Shard even = group->divide(job).shards.front();
  job.members = even.members;
  job.samples = even.samples;
  std::vector<double> seconds(1);
  const auto write = [&](int /*device*/, Message& request) {
    put_job(request.put(TrainerRequest::Time), job);
    put_start(request, start);
  };
  std::vector<Message> answers = WorkerSet(group, WorkerKind::Trainer, group->size()).work(write, [&] {
    seconds[0] = time_alone(group->leader().backend(), job, start);
  });
  for (int device = 1; device < group->size(); ++device) {
    seconds.push_back(answers[device].next<double>());
  }
  return seconds;
}

} // namespace gradplan
