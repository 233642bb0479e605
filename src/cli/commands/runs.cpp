#include "commands/runs.hpp"

#include "interrupt.hpp"
#include "logs/log_folder.hpp"
#include "runtime/system/resources.hpp"
#include "text/evaluation_report.hpp"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

namespace gradplan::cli {
namespace {

void add_statistics(PlanStatistics& total, const PlanStatistics& more) {
  total.compile_seconds += more.compile_seconds;
  total.optimize_seconds += more.optimize_seconds;
  total.evaluate_seconds += more.evaluate_seconds;
  total.rollout_steps += more.rollout_steps;
}

void add_evaluation(Evaluation& total, const Evaluation& more) {
  total.mean += more.mean;
  total.episodes += more.episodes;
  total.precondition_violations += more.precondition_violations;
  total.invariant_violations += more.invariant_violations;
  for (const std::string& constraint : more.broken) {
    if (std::ranges::count(total.broken, constraint) == 0) {
      total.broken.push_back(constraint);
    }
  }
}

void pool(Runs& runs) {
  runs.evaluation = runs.each.at(0).evaluation;
  runs.statistics = runs.each[0].statistics;
  if (runs.each.size() == 1) {
    return;
  }
  for (const Run& run : std::span(runs.each).subspan(1)) {
    add_evaluation(runs.evaluation, run.evaluation);
    add_statistics(runs.statistics, run.statistics);
  }
  const auto count = static_cast<double>(runs.each.size());
  runs.evaluation.mean /= count;
  double squares = 0;
  for (const Run& run : runs.each) {
    squares += std::pow(run.evaluation.mean - runs.evaluation.mean, 2);
  }
  runs.evaluation.standard_error = std::sqrt(squares / (count - 1) / count);
}

class Runner {
public:
  Runner(const Options& options, const Model& model, Deliveries& deliveries)
      : options_(options), model_(model), deliveries_(deliveries),
        wanted_(evaluation_options(options, model)), watch_(options, steps_executed(options, model)) {}

  Runs run_all() {
    const int asked = options_.plan.execution.threads;
    const int cores = asked > 0 ? asked : usable_cores();
    const int workers = std::min({options_.workers, options_.runs, cores, GracefulInterrupt::most_at_once});
    threads_ = workers > 1 ? cores / workers : asked;
    {
      std::vector<std::jthread> others;
      for (int worker = 1; worker < workers; ++worker) {
        others.emplace_back([this] { work(); });
      }
      work();
    }
    if (failure_ && finished_.empty()) {
      std::rethrow_exception(failure_);
    }
    if (failure_) {
      deliveries_.attempt([&] { std::rethrow_exception(failure_); });
    }
    return gather();
  }

private:
  void work() {
    try {
      while (run_next()) {
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
    }
  }

  bool run_next() {
    std::unique_lock lock(mutex_);
    if (next_ == options_.runs || failure_ || interrupted()) {
      return false;
    }
    const int number = next_++;
    const RunFolder folder(options_);
    lock.unlock();

    PlanOptions plan = options_.plan;
    plan.execution.seed += number;
    plan.execution.threads = threads_;
    plan.on_progress = watch_.listener(number);
    Planner planner(model_, plan);
    const GracefulInterrupt report_first(planner);
    defer_interrupts();
    Evaluation evaluation = planner.evaluate(wanted_);

    lock.lock();
    deliveries_.attempt([&] { folder.write(model_, evaluation); });
    const std::pair rank{evaluation.mean, -number};
    if (!options_.save.empty() && (!best_ || rank > best_rank_)) {
      best_ = planner.policy();
      best_rank_ = rank;
    }
    keep_trajectories(number, std::exchange(evaluation.trajectories, {}));
    finished_[number] = {plan.execution.seed, std::move(evaluation), planner.statistics(), folder.path()};
    return true;
  }

  /// Keeps no more for all runs than for one, shared out evenly.
  void keep_trajectories(int number, std::vector<Trajectory> trajectories) {
    if (number < wanted_.trajectories || finished_.empty()) {
      trajectories.resize(
          std::min<std::size_t>(trajectories.size(), std::max(wanted_.trajectories / options_.runs, 1)));
      trajectories_[number] = std::move(trajectories);
    }
  }

  Runs gather() {
    Runs runs;
    for (auto& entry : finished_) {
      runs.each.push_back(std::move(entry.second));
    }
    pool(runs);
    for (auto& entry : trajectories_) {
      std::ranges::move(entry.second, std::back_inserter(runs.evaluation.trajectories));
    }
    runs.history = watch_.finish();
    runs.best = std::move(best_);
    return runs;
  }

  const Options& options_;
  const Model& model_;
  Deliveries& deliveries_;
  EvaluationOptions wanted_;
  ProgressWatch watch_;
  int threads_ = 0;

  /// Guards the rest.
  std::mutex mutex_;
  int next_ = 0;
  std::map<int, Run> finished_;
  std::map<int, std::vector<Trajectory>> trajectories_;
  std::optional<Policy> best_;
  std::pair<double, int> best_rank_;
  std::exception_ptr failure_;
};

} // namespace

Runs make_runs(const Options& options, const Model& model, Deliveries& deliveries) {
  return Runner(options, model, deliveries).run_all();
}

} // namespace gradplan::cli
