#include "text/plan_report.hpp"

#include "arguments/option_values.hpp"
#include "io/json.hpp"
#include "report/version.hpp"
#include "report/wording.hpp"
#include "text/evaluation_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace gradplan::cli {
namespace {

template <typename Number> std::string given_or_auto(const std::optional<Number>& number) {
  return number ? fmt::to_string(*number) : "auto";
}

double per_second(std::int64_t steps, const PlanStatistics& statistics) {
  return statistics.optimize_seconds > 0 ? static_cast<double>(steps) / statistics.optimize_seconds : 0;
}

PolicyKind kind_trained(const PlanOptions& plan) {
  return plan.start && plan.mode == Mode::Offline ? plan.start->kind() : plan.policy;
}

std::string describe_batch(const Options& options, int plans, int samples) {
  const PolicyKind kind = kind_trained(options.plan);
  return counted(plans, kind == PolicyKind::Value ? "value function" : name_of(policy_kinds, kind)) + " x " +
         counted(samples, "sample");
}

std::string describe_shares(const Options& options, const std::vector<DeviceShare>& shares) {
  const bool ranked = std::ranges::any_of(shares, [](const DeviceShare& share) { return share.rank > 0; });
  std::string text;
  for (const DeviceShare& share : shares) {
    text += summary_line(
        "share", fmt::format("{}{} ({}){}: {}{}", name_of(devices, share.device),
                             share.gpu ? fmt::format(" {}", *share.gpu) : "", share.name,
                             ranked ? fmt::format(", rank {}", share.rank) : "",
                             describe_batch(options, share.plans, share.samples),
                             share.episodes > 0 ? ", for " + counted(share.episodes, "episode") : ""));
  }
  return text;
}

std::string describe_status(const PlanStatistics& statistics, bool interrupted) {
  const Status status = interrupted ? Status::Interrupted : statistics.status;
  return fmt::format("{}{}; method: {}{}", name_of(statuses, status),
                     status == Status::Converged && statistics.residual
                         ? fmt::format(" (residual {:.1e})", *statistics.residual)
                         : "",
                     statistics.method, statistics.precision == Precision::F64 ? "; kernels in f64" : "");
}

} // namespace

Json planning_json(const Options& options, const PlanStatistics& statistics, Seconds seconds,
                   bool interrupted) {
  Json shares = Json::array();
  for (const DeviceShare& share : statistics.shares) {
    shares.push_back({{"device", name_of(devices, share.device)},
                      {"name", share.name},
                      {"gpu", or_null(share.gpu)},
                      {"rank", share.rank},
                      {"plans", share.plans},
                      {"samples", share.samples},
                      {"episodes", share.episodes}});
  }
  return {{"mode", name_of(modes, options.plan.mode)},
          {"policy", name_of(policy_kinds, kind_trained(options.plan))},
          {"device", name_of(devices, statistics.device)},
          {"precision", name_of(precisions, statistics.precision)},
          {"status", name_of(statuses, interrupted ? Status::Interrupted : statistics.status)},
          {"method", statistics.method},
          {"residual", or_null(statistics.residual)},
          {"epochs", statistics.epochs},
          {"plans", statistics.plans},
          {"samples", statistics.samples},
          {"rollout_steps_per_second", per_second(statistics.rollout_steps, statistics)},
          {"evaluated_steps_per_second", per_second(statistics.evaluated_steps, statistics)},
          {"shares", shares},
          {"interrupted", interrupted},
          {"seconds",
           {{"parse", seconds.parse},
            {"compile", statistics.compile_seconds},
            {"optimize", statistics.optimize_seconds},
            {"evaluate", statistics.evaluate_seconds},
            {"total", seconds.total}}}};
}

std::string describe_search(const Options& options, const PlanStatistics& statistics) {
  return fmt::format("{} on {}: {} of {}", name_of(modes, options.plan.mode),
                     name_of(devices, statistics.device), counted(statistics.epochs, "epoch"),
                     describe_batch(options, statistics.plans, statistics.samples));
}

std::string describe_work(const Options& options, const PlanStatistics& statistics, Seconds seconds,
                          bool interrupted) {
  std::string text =
      summary_line("planning", describe_search(options, statistics) + (interrupted ? ", interrupted" : ""));
  text += summary_line("status", describe_status(statistics, interrupted));
  if (statistics.shares.size() > 1) {
    text += describe_shares(options, statistics.shares);
  }
  if (per_second(statistics.rollout_steps, statistics) > 0) {
    text += summary_line("speed", fmt::format("{:.3g} rollout-steps a second",
                                              per_second(statistics.rollout_steps, statistics)));
  }
  return text +
         summary_line("time",
                      fmt::format("{:.3f} s: parse {:.3f}, compile {:.3f}, optimize {:.3f}, evaluate {:.3f}",
                                  seconds.total, seconds.parse, statistics.compile_seconds,
                                  statistics.optimize_seconds, statistics.evaluate_seconds));
}

std::string describe_tf_plan_settings(const Options& options, const Model& model) {
  const PlanOptions& plan = options.plan;
  const std::int64_t batch = plan.batch > 0 ? plan.batch : std::int64_t{plan.plans} * plan.samples;
  return printable(
      fmt::format("Running {} ...\n>> RDDL:            {}\n>> Planning mode:   {}\n>> Horizon:         {}\n"
                  ">> Batch size:      {}\n>> Training epochs: {}\n>> Learning rate:   {}\n\n",
                  version, fmt::join(options.problem, " "), name_of(modes, plan.mode),
                  steps_executed(options, model), batch > 0 ? std::to_string(batch) : "auto",
                  given_or_auto(plan.budget.epochs), given_or_auto(plan.learning_rate)));
}

std::string describe_tf_plan_totals(const Options& options, const Evaluation& evaluation,
                                    const PlanStatistics& statistics, const History& history) {
  std::string text = fmt::format("\n>> total reward = {:.6f}\n\n", evaluation.mean);
  if (options.plan.mode == Mode::Offline) {
    return text;
  }
  const std::vector<double>& times = history.decision_seconds;
  const double count = std::max(static_cast<double>(times.size()), 1.0);
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  double squares = 0;
  for (const double time : times) {
    squares += std::pow(time - total / count, 2);
  }
  return text + fmt::format(">> total building time = {:.6e}\n>> avg   building time = {:.6e}\n\n"
                            ">> total optimization time = {:.6e}\n>> avg optimization time = {:.6e}\n"
                            ">> stddev optimization time = {:.6e}\n",
                            statistics.compile_seconds, statistics.compile_seconds / count, total,
                            total / count, std::sqrt(squares / count));
}

} // namespace gradplan::cli
