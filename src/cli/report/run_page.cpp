#include "report/block_charts.hpp"
#include "report/reports.hpp"
#include "report/time_charts.hpp"
#include "text/evaluation_report.hpp"
#include "text/table.hpp"
#include "text/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace gradplan::cli {
namespace {

void add_tiles(Page& page, const Options& options, const Model& model, const Evaluation& evaluation) {
  page.tile("Return", fmt::format("{:.{}g}", evaluation.mean, std::abs(evaluation.mean) < 1e5 ? 6 : 9),
            evaluation.episodes > 1 ? fmt::format("± {:.3g} standard error, {} episodes",
                                                  evaluation.standard_error, evaluation.episodes)
                                    : "one episode in the exact model");
  page.tile("Violations",
            std::to_string(evaluation.precondition_violations + evaluation.invariant_violations),
            evaluation.broken.empty() ? "every step kept every constraint" : describe_violations(evaluation));
  page.tile(
      "Problem", counted(steps_executed(options, model), "step"),
      fmt::format("{} state and {} action fluents", model.size(Vector::State), model.size(Vector::Action)));
}

void add_learning_curve(Page& page, const Options& options, std::span<const Progress> curve) {
  Series series;
  for (const Progress& progress : curve) {
    if (is_drawable(progress.best_return)) {
      series.line.push_back({static_cast<double>(progress.epochs), progress.best_return});
    }
  }
  if (series.line.empty()) {
    page.card("Learning curve", "No plan was evaluated while planning.", "");
    return;
  }
  const bool offline = options.plan.mode == Mode::Offline;
  const double first = series.line.front().x;
  const bool logarithmic = offline && first > 0 && series.line.back().x > 30 * first;
  page.card("Learning curve",
            offline ? "The best return so far, as evaluated while planning"
                    : "The best return ahead, decision after decision",
            draw({{"epoch", logarithmic ? Unit::LogCount : Unit::Count}, {}, {series}}));
}

void add_returns(Page& page, const Evaluation& evaluation) {
  std::vector<double> returns(evaluation.trajectories.size());
  std::ranges::transform(evaluation.trajectories, returns.begin(), &Trajectory::discounted_return);
  page.card("Returns", fmt::format("Of {} episodes", returns.size()), draw_histogram(returns, "return"));
}

} // namespace

std::string run_page(const Options& options, const Model& model, const Evaluation& evaluation,
                     const std::string& policy, const std::optional<TrainingHistory>& learning) {
  Page page(model.domain_name() + ", instance " + model.instance_name(), policy);
  add_tiles(page, options, model, evaluation);
  if (learning) {
    page.tile("Optimising", duration(learning->statistics.optimize_seconds),
              "and " + duration(learning->statistics.compile_seconds) + " of compiling");
  }
  page.section("Outcome");
  if (learning) {
    add_learning_curve(page, options, learning->curve);
  }
  if (options.display == Display::Navigation) {
    page.card("Path",
              evaluation.trajectories.size() > 1 ? "The first episode, with others behind it" : "One episode",
              draw_paths(model, evaluation));
  }
  page.card("Reward", spread_note(evaluation), draw_rewards(evaluation));
  if (evaluation.trajectories.size() > 1) {
    add_returns(page, evaluation);
  }
  if (!evaluation.broken.empty()) {
    page.listing(fmt::format("{}", fmt::join(evaluation.broken, "\n")));
  }
  add_series_section(page, model, evaluation);
  add_fluent_section(page, model, evaluation, Vector::State);
  add_fluent_section(page, model, evaluation, Vector::Action);
  return page.html();
}

} // namespace gradplan::cli
