#include "report/block_charts.hpp"
#include "report/episodes.hpp"
#include "report/table.hpp"
#include "report/time_charts.hpp"
#include "report/wording.hpp"

#include <gradplan/error.hpp>
#include <gradplan/report.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace gradplan::report {
namespace {

void add_tiles(Page& page, int horizon, const Model& model, const Evaluation& evaluation) {
  page.tile("Return", fmt::format("{:.{}g}", evaluation.mean, std::abs(evaluation.mean) < 1e5 ? 6 : 9),
            evaluation.episodes > 1 ? fmt::format("± {:.3g} standard error, {} episodes",
                                                  evaluation.standard_error, evaluation.episodes)
                                    : "one episode in the exact model");
  page.tile("Violations",
            std::to_string(evaluation.precondition_violations + evaluation.invariant_violations),
            evaluation.broken.empty() ? "every step kept every constraint" : describe_violations(evaluation));
  page.tile(
      "Problem", counted(horizon > 0 ? horizon : model.horizon().value_or(0), "step"),
      fmt::format("{} state and {} action fluents", model.size(Vector::State), model.size(Vector::Action)));
}

void add_learning_curve(Page& page, bool offline, std::span<const Progress> curve) {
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

std::string run_page(const Model& model, const Evaluation& evaluation, const RunNotes& notes) {
  const auto has_details = [&](const Trajectory& episode) {
    return std::ranges::all_of(episode.steps, [&](const Step& step) {
      return step.state.size() == model.size(Vector::State) &&
             step.action.size() == model.size(Vector::Action) &&
             step.action_bounds.size() == step.action.size();
    });
  };
  if (evaluation.trajectories.empty() || !std::ranges::all_of(evaluation.trajectories, has_details)) {
    throw Error(Error::Kind::Usage,
                "a page needs episodes of its model with details: evaluate with recording_for_page");
  }
  Page page(model.domain_name() + ", instance " + model.instance_name(), notes.subtitle);
  add_tiles(page, notes.horizon, model, evaluation);
  if (notes.statistics) {
    page.tile("Optimising", duration(notes.statistics->optimize_seconds),
              "and " + duration(notes.statistics->compile_seconds) + " of compiling");
  }
  page.section("Outcome");
  if (notes.curve) {
    add_learning_curve(page, !notes.is_online, *notes.curve);
  }
  if (notes.draws_path) {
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

} // namespace gradplan::report
