#include "commands/runs.hpp"

#include "core/clock.hpp"
#include "interrupt.hpp"
#include "io/output.hpp"
#include "io/policy_saver.hpp"
#include "logs/log_folder.hpp"
#include "program_planner.hpp"
#include "text/evaluation_report.hpp"

#include <gradplan/many.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

namespace gradplan::cli {
namespace {

/// Runs side by side take more seconds together than have `passed`, so their sums are scaled to fit.
PlanStatistics pooled_statistics(const std::vector<Run>& runs, double passed) {
  PlanStatistics total = runs.at(0).statistics;
  for (const Run& run : std::span(runs).subspan(1)) {
    total.compile_seconds += run.statistics.compile_seconds;
    total.optimize_seconds += run.statistics.optimize_seconds;
    total.evaluate_seconds += run.statistics.evaluate_seconds;
    total.evaluated_steps += run.statistics.evaluated_steps;
    total.rollout_steps += run.statistics.rollout_steps;
    if (run.statistics.status > total.status) {
      std::tie(total.status, total.method, total.residual) =
          std::tie(run.statistics.status, run.statistics.method, run.statistics.residual);
    }
  }
  const double sum = total.compile_seconds + total.optimize_seconds + total.evaluate_seconds;
  for (double* seconds : {&total.compile_seconds, &total.optimize_seconds, &total.evaluate_seconds}) {
    *seconds *= sum > passed ? passed / sum : 1;
  }
  return total;
}

/// A share is the mean of the runs'.
std::vector<BrokenInvariant> pooled_breaks(const std::vector<Run>& runs) {
  std::vector<BrokenInvariant> pooled;
  for (const Run& run : runs) {
    for (const BrokenInvariant& invariant : run.evaluation.broken_invariants) {
      const auto found = std::ranges::find(pooled, invariant.place, &BrokenInvariant::place);
      BrokenInvariant& total =
          found != pooled.end() ? *found : pooled.emplace_back(BrokenInvariant{invariant.place});
      total.steps += invariant.steps;
      total.share += invariant.share / static_cast<double>(runs.size());
    }
  }
  return pooled;
}

Evaluation pooled_evaluation(const std::vector<Run>& runs) {
  Evaluation total = runs.at(0).evaluation;
  for (const Run& run : std::span(runs).subspan(1)) {
    total.mean += run.evaluation.mean;
    total.episodes += run.evaluation.episodes;
    total.precondition_violations += run.evaluation.precondition_violations;
    total.invariant_violations += run.evaluation.invariant_violations;
    for (const std::string& constraint : run.evaluation.broken) {
      if (std::ranges::count(total.broken, constraint) == 0) {
        total.broken.push_back(constraint);
      }
    }
  }
  const auto count = static_cast<double>(runs.size());
  total.mean /= count;
  total.broken_invariants = pooled_breaks(runs);
  double squares = 0;
  for (const Run& run : runs) {
    squares += std::pow(run.evaluation.mean - total.mean, 2);
  }
  total.standard_error = count > 1 ? std::sqrt(squares / (count - 1) / count) : total.standard_error;
  return total;
}

class Runner {
public:
  Runner(const Options& options, const Model& model, DeferredErrors& errors)
      : options_(options), model_(model), errors_(errors), wanted_(evaluation_options(options, model)),
        monitor_(options, steps_executed(options, model)), scoring_(options), saver_(options.save) {
    wanted_.monitor = &scoring_;
  }

  Runs run_all() {
    try {
      // Under MPI each run has all the ranks, and a bundle has no kernels for a pack.
      if (options_.runs > 1 && options_.peers == nullptr && options_.plan.bundle.empty()) {
        run_packed();
      } else {
        run_in_turn();
      }
    } catch (...) {
      if (finished_.empty()) {
        saver_.finish_after_failure();
        throw;
      }
      errors_.attempt([failure = std::current_exception()] { std::rethrow_exception(failure); });
    }
    if (finished_.empty()) {
      run_alone(0); // Interrupted before any began.
    }
    errors_.attempt([&] { saver_.finish(); });
    return gather();
  }

private:
  [[nodiscard]] std::uint64_t seed_of(int number) const { return options_.plan.execution.seed + number; }

  [[nodiscard]] std::function<void(Policy)> checkpoint_listener(int number) {
    if (options_.save.empty()) {
      return nullptr;
    }
    return [this, number](Policy policy) {
      const std::lock_guard lock(saving_);
      if (!best_rank_) {
        saver_.update(policy);
        saved_run_ = number;
      }
      checkpoints_.insert_or_assign(number, std::move(policy));
    };
  }

  /// A run's last checkpoint is the policy that was scored.
  void save_if_best(int number, double mean) {
    const std::lock_guard lock(saving_);
    auto checkpoint = checkpoints_.extract(number);
    if (const std::pair rank{mean, -number}; checkpoint && (!best_rank_ || rank > *best_rank_)) {
      best_rank_ = rank;
      if (std::exchange(saved_run_, number) != number) {
        saver_.update(std::move(checkpoint.mapped()));
      }
    }
  }

  void run_in_turn() {
    for (int number = 0; number < options_.runs && !interrupted(); ++number) {
      run_alone(number);
    }
  }

  void run_alone(int number) {
    open_folders(number);
    PlanOptions plan = options_.plan;
    plan.execution.seed = seed_of(number);
    plan.on_progress = monitor_.listener(number);
    plan.on_checkpoint = checkpoint_listener(number);
    const ProgramPlanner planner(new Planner(model_, plan));
    const GracefulInterrupt graceful([&] { planner->cancel(); });
    defer_interrupts();
    Evaluation evaluation = planner->evaluate(wanted_);
    keep(number, std::move(evaluation), planner->statistics());
  }

  void run_packed() {
    open_folders(0);
    ManyPlanner planner({options_.plan, wanted_, false, options_.workers});
    const GracefulInterrupt graceful([&] { planner.cancel(); });
    defer_interrupts();
    const auto instance_of = [&](std::size_t index) {
      Instance instance(model_);
      instance.seed = seed_of(static_cast<int>(index));
      instance.on_progress = monitor_.listener(static_cast<int>(index));
      instance.on_checkpoint = checkpoint_listener(static_cast<int>(index));
      instance.on_warning = [this](const std::string& message) {
        if (warned_.insert(message).second) {
          log_message(message);
        }
      };
      return instance;
    };
    planner.solve(options_.runs, instance_of, [&](InstanceResult result) {
      if (result.error) {
        throw Error(*result.error);
      }
      keep(static_cast<int>(result.index), std::move(result.evaluation), result.statistics);
    });
  }

  /// In the order of the runs, whichever ends first.
  void open_folders(int last) {
    for (; opened_ <= last; ++opened_) {
      folders_.try_emplace(opened_, options_);
    }
  }

  void keep(int number, Evaluation evaluation, const PlanStatistics& statistics) {
    open_folders(number);
    const auto folder = folders_.extract(number);
    errors_.attempt([&] { folder.mapped().write(model_, evaluation); });
    save_if_best(number, evaluation.mean);
    keep_trajectories(number, std::exchange(evaluation.trajectories, {}));
    finished_[number] = {seed_of(number), std::move(evaluation), statistics, folder.mapped().path()};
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
    runs.evaluation = pooled_evaluation(runs.each);
    runs.statistics = pooled_statistics(runs.each, kWallClock.now() - start_);
    for (auto& entry : trajectories_) {
      std::ranges::move(entry.second, std::back_inserter(runs.evaluation.trajectories));
    }
    runs.history = monitor_.finish();
    return runs;
  }

  const Options& options_;
  const Model& model_;
  DeferredErrors& errors_;
  EvaluationOptions wanted_;
  ProgressMonitor monitor_;
  ScoringMonitor scoring_;
  double start_ = kWallClock.now();

  int opened_ = 0;
  std::map<int, RunFolder> folders_;
  std::set<std::string> warned_;
  std::map<int, Run> finished_;
  std::map<int, std::vector<Trajectory>> trajectories_;

  std::mutex saving_;
  PolicySaver saver_;
  /// The latest of each run that is under way.
  std::map<int, Policy> checkpoints_;
  int saved_run_ = -1;
  std::optional<std::pair<double, int>> best_rank_;
};

} // namespace

Runs make_runs(const Options& options, const Model& model, DeferredErrors& errors) {
  return Runner(options, model, errors).run_all();
}

} // namespace gradplan::cli
