#pragma once

#include "arguments/option_values.hpp"
#include "interrupt.hpp"
#include "io/json.hpp"
#include "io/request_reader.hpp"

#include <algorithm>

namespace gradplan::cli {

/// The loop of `act`, for a `Planner` or a `Policy`.
template <typename Agent> class ActService {
public:
  using Decide =
      std::function<std::span<const double>(int step, std::span<const double> input, bool has_changes)>;

  ActService(const Model& model, Agent& agent, Decide decide)
      : agent_(agent), decide_(std::move(decide)), model_(model),
        requests_(model, RequestReader::Form::Decision) {
    note_series();
  }

  void serve(bool keep_going) {
    while (!interrupted() && requests_.next_line()) {
      std::string text;
      try {
        text = answer(requests_.parse_line(), keep_going);
      } catch (const Error& error) {
        if (!keep_going || error.kind() == Error::Kind::Internal) {
          throw;
        }
        text = json_text({{"error", error.what()}});
      }
      print(text + '\n');
    }
  }

private:
  void note_series() {
    series_.clear();
    for (const NonFluentSeries& each : model_.series()) {
      series_.insert(each.index);
    }
  }

  void update(const Model& model) {
    agent_.update(model);
    model_ = model;
    note_series();
  }

  /// A forecast for a series is handed over as it is. All else needs a new model.
  void take_changes(int step, const Request& request) {
    const auto is_new = [&](const NonFluentValue& change) {
      return series_.contains(change.index) || model_.non_fluent(change.index) != change.value;
    };
    const auto is_series = [&](const NonFluentSeries& each) { return series_.contains(each.index); };
    if (std::ranges::any_of(request.non_fluents, is_new) || !std::ranges::all_of(request.series, is_series)) {
      const Model changed = agent_.model().with_non_fluents(request.non_fluents);
      std::vector<NonFluentSeries> added;
      for (const NonFluentSeries& each : request.series) {
        if (!is_series(each)) {
          added.push_back({each.index, {changed.non_fluent(each.index)}});
        }
      }
      const Model next = changed.with_series(added);
      update(next);
    }
    for (const NonFluentSeries& each : request.series) {
      agent_.forecast(step, each.index, each.values);
    }
  }

  [[nodiscard]] std::string detail() const {
    const ExpectedPlan plan = agent_.expected_plan();
    std::string text = R"(, "plan": [)";
    for (const Step& step : plan.trajectory.steps) {
      text.append(text.ends_with('[') ? "" : ", ")
          .append(step_json(requests_.states(), requests_.actions(), step));
    }
    const Json status = plan.status ? Json(name_of(statuses, *plan.status)) : Json();
    return text + R"(], "status": )" + json_text(status) + R"(, "broken": )" + json_text(plan.broken);
  }

  std::string answer(const Request& request, bool keep_going) {
    const int step = request.step.value_or(0);
    const bool observes = agent_.input() == Vector::Observation;
    if (observes && step > 0 && !request.observed) {
      throw requests_.error("\"observation\" is missing; on a POMDP it is read at every step after 0");
    }
    const bool has_changes = !request.non_fluents.empty() || !request.series.empty();
    const std::optional<Model> before =
        has_changes && keep_going ? std::optional(agent_.model()) : std::nullopt;
    try {
      take_changes(step, request);
      const std::string action = requests_.actions().json(requests_.at_step(
          [&] { return decide_(step, observes ? request.observation : request.state, has_changes); }));
      return R"({"action": )" + action + (request.wants_detail ? detail() : "") + '}';
    } catch (const Error&) {
      if (before) { // A line that gets an error changes nothing.
        update(*before);
      }
      throw;
    }
  }

  Agent& agent_;
  Decide decide_;
  /// As of the last `update`, and its series.
  Model model_;
  std::set<std::size_t> series_;
  RequestReader requests_;
};

} // namespace gradplan::cli
