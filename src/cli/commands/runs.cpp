#include "commands/runs.hpp"

#include "interrupt.hpp"
#include "io/output.hpp"
#include "logs/log_folder.hpp"
#include "text/evaluation_report.hpp"

#include <gradplan/many.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace gradplan::cli {
namespace {

void add_statistics(PlanStatistics& total, const PlanStatistics& more) {
  total.compile_seconds += more.compile_seconds;
  total.optimize_seconds += more.optimize_seconds;
  total.evaluate_seconds += more.evaluate_seconds;
  total.rollout_steps += more.rollout_steps;
}

/// Runs side by side take more seconds together than have passed.
void fit_seconds(PlanStatistics& total, double passed) {
  const double sum = total.compile_seconds + total.optimize_seconds + total.evaluate_seconds;
  for (double* seconds : {&total.compile_seconds, &total.optimize_seconds, &total.evaluate_seconds}) {
    *seconds *= sum > passed ? passed / sum : 1;
  }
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
    // Under MPI each run has all the ranks.
    options_.runs > 1 && options_.peers == nullptr ? run_packed() : run_in_turn();
    if (finished_.empty() && !failure_) {
      run_alone(0); // Interrupted before any began.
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
  [[nodiscard]] std::uint64_t seed_of(int number) const { return options_.plan.execution.seed + number; }

  void run_in_turn() {
    try {
      for (int number = 0; number < options_.runs && !interrupted(); ++number) {
        run_alone(number);
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  void run_alone(int number) {
    open_folders(number);
    PlanOptions plan = options_.plan;
    plan.execution.seed = seed_of(number);
    plan.on_progress = watch_.listener(number);
    Planner planner(model_, plan);
    const GracefulInterrupt report_first(planner);
    defer_interrupts();
    Evaluation evaluation = planner.evaluate(wanted_);
    keep(number, std::move(evaluation), planner.statistics(),
         options_.save.empty() ? std::nullopt : std::optional(planner.policy()));
  }

  void run_packed() {
    open_folders(0);
    ManyPlanner planner({options_.plan, wanted_, !options_.save.empty(), options_.workers});
    const GracefulInterrupt report_first(planner);
    defer_interrupts();
    const auto instance_of = [&](std::size_t index) {
      Instance instance(model_);
      instance.seed = seed_of(static_cast<int>(index));
      instance.on_progress = watch_.listener(static_cast<int>(index));
      instance.on_warning = [this](const std::string& message) {
        if (warned_.insert(message).second) {
          log_message(message);
        }
      };
      return instance;
    };
    try {
      planner.solve(options_.runs, instance_of, [&](InstanceResult result) {
        if (result.error) {
          throw Error(*result.error);
        }
        keep(static_cast<int>(result.index), std::move(result.evaluation), result.statistics,
             std::move(result.policy));
      });
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  /// In the order of the runs, whichever ends first.
  void open_folders(int last) {
    for (; opened_ <= last; ++opened_) {
      folders_.try_emplace(opened_, options_);
    }
  }

  void keep(int number, Evaluation evaluation, const PlanStatistics& statistics,
            std::optional<Policy> policy) {
    open_folders(number);
    const auto folder = folders_.extract(number);
    deliveries_.attempt([&] { folder.mapped().write(model_, evaluation); });
    const std::pair rank{evaluation.mean, -number};
    if (policy && (!best_ || rank > best_rank_)) {
      best_ = std::move(policy);
      best_rank_ = rank;
    }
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
    pool(runs);
    fit_seconds(runs.statistics, clock_.seconds());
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
  Stopwatch clock_;

  int opened_ = 0;
  std::map<int, RunFolder> folders_;
  std::set<std::string> warned_;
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
