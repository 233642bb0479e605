#include "planner/policy/value_file.hpp"

#include "core/map_to_vector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gradplan::saved {
namespace {

using Row = ValueNetwork::Row;

/// The rows that follow the features', in their order.
constexpr std::array kExtraRows{std::pair{"biases", 1}, std::pair{"afterstate_biases", 1},
                                std::pair{"step_biases", ValueNetwork::kKnots}, std::pair{"outputs", 1},
                                std::pair{"step_outputs", ValueNetwork::kKnots}};

Json row_json(const Row& row) {
  return map_to_vector(row.values, shortest);
}

float read_float(const Part& part) {
  if (std::abs(part.number()) > std::numeric_limits<float>::max()) {
    part.refuse("is too large");
  }
  return static_cast<float>(part.number());
}

template <std::size_t N> void read_floats(const Part& part, std::array<float, N>& values) {
  std::vector<float> read;
  part.append_to(read, N);
  std::ranges::copy(read, values.begin());
}

} // namespace

Json value_json(const FluentRecord& states, const ValueFunction& function) {
  Json json{{"states", Json::array()},
            {"origins", Json::array()},
            {"units", Json::array()},
            {"weights", Json::array()}};
  auto row = function.weights.rows.begin();
  for (std::size_t i = 0; i < function.slots.size(); ++i, ++row) {
    if (function.slots[i] == states.slots()) {
      json["survival_weights"] = row_json(*row);
      continue;
    }
    if (function.slots[i] == states.clock()) {
      json["clock"] = {{"unit", shortest(function.units[i])}, {"weights", row_json(*row)}};
      continue;
    }
    json["states"].push_back(states.name_of(function.slots[i]));
    json["origins"].push_back(shortest(function.origin[i]));
    json["units"].push_back(shortest(function.units[i]));
    json["weights"].push_back(row_json(*row));
  }
  for (const auto& [name, count] : kExtraRows) {
    json[name] = count == 1 ? row_json(*row) : Json(map_to_vector(std::span(row, count), row_json));
    row += count;
  }
  json["step_offsets"] = map_to_vector(function.weights.offsets, shortest);
  json["offset"] = shortest(function.weights.level);
  json["break_price"] = shortest(static_cast<float>(function.break_price));
  json["epochs"] = function.windows;
  return json;
}

ValueFunction read_value(const FluentRecord& states, const Part& part) {
  ValueFunction function;
  function.slots = states.slots_of(part["states"]);
  part["origins"].append_to(function.origin, function.slots.size());
  part["units"].append_to(function.units, function.slots.size());
  const auto add_row = [&](const Part& row) {
    read_floats(row, function.weights.rows.emplace_back().values);
  };
  std::ranges::for_each(part["weights"].items(function.slots.size()), add_row);
  if (part.has("clock") && states.clock() >= 0) {
    function.slots.push_back(states.clock());
    function.origin.push_back(0);
    function.units.push_back(read_float(part["clock"]["unit"]));
    add_row(part["clock"]["weights"]);
  }
  if (part.has("survival_weights")) {
    function.slots.push_back(states.slots());
    function.origin.push_back(1);
    function.units.push_back(1);
    add_row(part["survival_weights"]);
  }
  for (const auto& [name, count] : kExtraRows) {
    std::ranges::for_each(count == 1 ? std::vector{part[name]} : part[name].items(count), add_row);
  }
  read_floats(part["step_offsets"], function.weights.offsets);
  function.weights.level = read_float(part["offset"]);
  function.break_price = std::max(read_float(part["break_price"]), 0.0F);
  function.windows = part["epochs"].integer(0, std::numeric_limits<int>::max());
  return function;
}

} // namespace gradplan::saved
