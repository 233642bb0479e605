#pragma once

#include "options.hpp"
#include "report/names.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gradplan::cli {

/// What is wrong with an option's value, as the words that follow "expected".
class BadValue : public std::invalid_argument {
public:
  using std::invalid_argument::invalid_argument;
};

inline constexpr Choices<Precision, 3> precisions = {
    {{"auto", Precision::Auto}, {"f32", Precision::F32}, {"f64", Precision::F64}}};
inline constexpr Choices<Status, 4> statuses = {{{"converged", Status::Converged},
                                                 {"stalled", Status::Stalled},
                                                 {"budget", Status::Budget},
                                                 {"interrupted", Status::Interrupted}}};
inline constexpr Choices<Mode, 3> modes = {
    {{"offline", Mode::Offline}, {"online", Mode::Online}, {"hindsight", Mode::Hindsight}}};
inline constexpr Choices<Activation, 3> activations = {
    {{"tanh", Activation::Tanh}, {"relu", Activation::Relu}, {"elu", Activation::Elu}}};
inline constexpr Choices<bool, 2> relaxations = {{{"auto", true}, {"none", false}}};
inline constexpr Choices<Baseline, 2> baselines = {{{"noop", Baseline::Noop}, {"random", Baseline::Random}}};
inline constexpr Choices<Display, 2> displays = {
    {{"generic", Display::Generic}, {"navigation", Display::Navigation}}};
inline constexpr Choices<Optimizer, 7> optimizers = {{
    {"RMSProp", Optimizer::RmsProp},
    {"Adam", Optimizer::Adam},
    {"GradientDescent", Optimizer::GradientDescent},
    {"Adagrad", Optimizer::Adagrad},
    {"Adadelta", Optimizer::Adadelta},
    {"ProximalGradientDescent", Optimizer::ProximalGradientDescent},
    {"ProximalAdagrad", Optimizer::ProximalAdagrad},
}};

bool equal_ignoring_case(std::string_view left, std::string_view right);

template <typename Value, std::size_t Count>
std::string join_names(const Choices<Value, Count>& choices, std::string_view separator) {
  std::string names;
  for (const Choice<Value>& choice : choices) {
    names.append(names.empty() ? "" : separator).append(choice.name);
  }
  return names;
}

template <typename Value, std::size_t Count>
std::optional<Value> find_choice(const Choices<Value, Count>& choices, std::string_view text) {
  for (const Choice<Value>& choice : choices) {
    if (equal_ignoring_case(choice.name, text)) {
      return choice.value;
    }
  }
  return std::nullopt;
}

template <typename Value, std::size_t Count>
Value parse_choice(const Choices<Value, Count>& choices, std::string_view text) {
  if (const std::optional<Value> value = find_choice(choices, text)) {
    return *value;
  }
  throw BadValue("one of " + join_names(choices, ", "));
}

/// Nothing unless the whole text is one finite number.
template <typename Number> std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number); // NOLINT(*-stringview-data-usage)
  return parsed.ec == std::errc() && parsed.ptr == end && std::isfinite(number) ? std::optional(number)
                                                                                : std::nullopt;
}

/// Each of these reads the whole text, or throws `BadValue`.
template <typename Integer, Integer Least, Integer Most = std::numeric_limits<Integer>::max()>
Integer parse_integer(std::string_view text) {
  const std::optional<Integer> number = parse_number<Integer>(text);
  if (!number || *number < Least || *number > Most) {
    throw BadValue("a whole number from " + std::to_string(Least) + " to " + std::to_string(Most));
  }
  return *number;
}
inline constexpr auto parse_count = parse_integer<int, 1>;
inline constexpr auto parse_whole = parse_integer<int, 0>;
inline constexpr auto parse_threads = parse_integer<int, 1, 1024>;
inline constexpr auto parse_seed = parse_integer<std::uint64_t, 0>;
double parse_positive(std::string_view text);
double parse_probability(std::string_view text);
std::vector<int> parse_widths(std::string_view text);
std::vector<int> parse_gpus(std::string_view text);
std::string parse_name(std::string_view text);
/// One NAME=VALUE, or several with spaces between them.
std::vector<std::string> parse_settings(std::string_view text);
BundleTarget parse_target(std::string_view text);
EpochSchedule parse_schedule(std::string_view text);
Objective parse_objective(std::string_view text);

} // namespace gradplan::cli
