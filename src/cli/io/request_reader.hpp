#pragma once

#include "io/line_reader.hpp"
#include "report/fluent_table.hpp"

#include <optional>
#include <set>
#include <vector>

namespace gradplan::cli {

/// One line of input. A fluent that it leaves out has its initial or default value; an observation
/// has 0.
struct Request {
  std::optional<int> step;
  std::vector<double> state;
  std::vector<double> action;
  std::vector<double> observation;
  /// Whether it has any observation fluent.
  bool observed = false;
  std::vector<NonFluentValue> non_fluents;
  /// Their `first_step` is not set.
  std::vector<NonFluentSeries> series;
  bool wants_detail = false;
};

/// Reads the JSON Lines of `step` and `act` from stdin.
class RequestReader {
public:
  enum class Form {
    Transition, ///< `state` and `action`
    Decision,   ///< `step`, `state`, `observation`, `non_fluents`, `series` and `detail`
  };

  RequestReader(const Model& model, Form form);

  /// The next request, valid until the next call, or null at the end of the input.
  const Request* next() { return next_line() ? &parse_line() : nullptr; }
  /// The same in two parts, for a caller that goes on after a wrong line.
  bool next_line() { return input_.next(); }
  const Request& parse_line();

  /// An input error at the start of the latest line.
  [[nodiscard]] Error error(const std::string& message) const { return input_.error_at(0, message); }

  /// Returns `act()`. A step that the planner or the policy refuses is reported as an error in the latest
  /// line.
  template <typename Act> [[nodiscard]] std::span<const double> at_step(const Act& act) const {
    try {
      return act();
    } catch (const Error& refusal) {
      if (refusal.kind() != Error::Kind::Usage) {
        throw;
      }
      throw input_.error_at(step_offset_, refusal.what());
    }
  }

  [[nodiscard]] const FluentTable& observations() const { return observations_; }
  [[nodiscard]] const FluentTable& states() const { return states_; }
  [[nodiscard]] const FluentTable& actions() const { return actions_; }

private:
  class Parser;

  Model model_;
  Form form_;
  FluentTable states_;
  FluentTable actions_;
  FluentTable observations_;
  std::set<std::string, std::less<>> observed_fluents_;
  LineReader input_;
  Request request_;
  /// Where the step's number starts in the latest line.
  std::size_t step_offset_ = 0;
};

} // namespace gradplan::cli
