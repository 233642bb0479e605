#include "arguments/option_values.hpp"

#include <algorithm>
#include <cctype>
#include <limits>

namespace gradplan::cli {
namespace {

/// Reads `1,2,3` or `1 2 3`.
std::vector<int> parse_list(std::string_view text, int least, const char* wanted) {
  std::vector<int> numbers;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(", ", begin), text.size());
    numbers.push_back(parse_number<int>(text.substr(begin, end - begin)).value_or(least - 1));
    if (numbers.back() < least) {
      throw BadValue(wanted);
    }
    begin = end + 1;
  }
  return numbers;
}

} // namespace

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(
      left, right, [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
}

double parse_positive(std::string_view text) {
  const double number = parse_number<double>(text).value_or(0);
  if (number <= 0) {
    throw BadValue("a number above 0");
  }
  return number;
}

double parse_probability(std::string_view text) {
  const double number = parse_number<double>(text).value_or(0);
  if (number <= 0 || number > 1) {
    throw BadValue("a probability above 0 and at most 1, such as 0.95");
  }
  return number;
}

std::vector<int> parse_widths(std::string_view text) {
  return parse_list(text, 1, "widths above 0 with commas between them, such as 128,64");
}

std::vector<int> parse_gpus(std::string_view text) {
  return parse_list(text, 0, "numbers of GPUs with commas between them, such as 0,1");
}

std::string parse_name(std::string_view text) {
  if (text.empty() || text.find('\0') != std::string_view::npos) {
    throw BadValue("a name");
  }
  return std::string(text);
}

std::vector<std::string> parse_settings(std::string_view text) {
  std::vector<std::string> settings;
  do {
    // A name may hold spaces, and a value holds none.
    const std::size_t sign = text.find('=');
    const std::size_t value = sign == std::string_view::npos ? sign : text.find_first_not_of(' ', sign + 1);
    if (sign == 0 || value == std::string_view::npos) {
      throw BadValue("NAME=VALUE");
    }
    const std::size_t end = std::min(text.find(' ', value), text.size());
    settings.push_back(std::string(text.substr(0, sign + 1)).append(text.substr(value, end - value)));
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
  } while (!text.empty());
  return settings;
}

BundleTarget parse_target(std::string_view text) {
  BundleTarget target;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view name = text.substr(start, text.find(',', start) - start);
    std::string& part = name.starts_with("sm_") ? target.gpu : target.processor;
    if (name.empty() || !part.empty()) {
      throw BadValue("a processor, a GPU, or one of each, as in x86-64-v3,sm_90");
    }
    part = name;
    start += name.size() + 1;
  }
  return target;
}

EpochSchedule parse_schedule(std::string_view text) {
  constexpr const char* wanted = "three whole numbers, START FINAL DELTA, the first two from 0";
  const std::vector<int> numbers = parse_list(text, -std::numeric_limits<int>::max(), wanted);
  if (numbers.size() != 3 || numbers[0] < 0 || numbers[1] < 0) {
    throw BadValue(wanted);
  }
  if (1.0 * (numbers[1] - numbers[0]) * numbers[2] < 0) {
    throw BadValue("a DELTA that leads from START towards FINAL");
  }
  return {numbers[0], numbers[1], numbers[2]};
}

Objective parse_objective(std::string_view text) {
  if (equal_ignoring_case(text, "mean")) {
    return {};
  }
  const std::size_t colon = text.find(':');
  const std::string_view name = text.substr(0, colon);
  const double parameter =
      colon == std::string_view::npos ? -1 : parse_number<double>(text.substr(colon + 1)).value_or(-1);
  if (equal_ignoring_case(name, "cvar") && parameter > 0 && parameter <= 1) {
    return {Objective::Kind::Cvar, parameter};
  }
  if (equal_ignoring_case(name, "mean-variance") && parameter >= 0) {
    return {Objective::Kind::MeanVariance, parameter};
  }
  if (equal_ignoring_case(name, "entropic") && parameter > 0) {
    return {Objective::Kind::Entropic, parameter};
  }
  throw BadValue("mean, cvar:A with 0 < A <= 1, mean-variance:B with B >= 0, or entropic:B with B > 0");
}

} // namespace gradplan::cli
