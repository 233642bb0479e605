#pragma once

#include "fluent_table.hpp"
#include "line_reader.hpp"

#include <optional>
#include <vector>

namespace gradplan::cli {

/// One line of input. A fluent that it leaves out has its initial or default value.
struct Request {
  std::optional<int> step;
  std::vector<double> state;
  std::vector<double> action;
};

/// Reads the JSON Lines of `step` and `act` from stdin.
class RequestReader {
public:
  enum class Form {
    Transition, ///< `state` and `action`
    Decision,   ///< `step` and `state`
  };

  RequestReader(const Model& model, Form form);

  /// The next request, valid until the next call, or null at the end of the input.
  const Request* next();

  [[nodiscard]] const FluentTable& states() const { return states_; }
  [[nodiscard]] const FluentTable& actions() const { return actions_; }

private:
  class Parser;

  Model model_;
  Form form_;
  FluentTable states_;
  FluentTable actions_;
  LineReader input_;
  Request request_;
};

} // namespace gradplan::cli
