#include "catalogue/suggestions.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace gradplan::catalogue {
namespace {

constexpr double least_similarity = 0.55;
/// Candidates this much less similar than the best are left out.
constexpr double margin = 0.15;
constexpr std::size_t most_suggestions = 4;

/// The bigrams of the letters and digits, padded at both ends. Each is unordered, so that a swap costs
/// little.
std::multiset<std::pair<int, int>> letter_pairs(const std::string& text) {
  std::multiset<std::pair<int, int>> pairs;
  int previous = 0;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      const int letter = std::tolower(c);
      pairs.emplace(std::min(previous, letter), std::max(previous, letter));
      previous = letter;
    }
  }
  pairs.emplace(0, previous);
  return pairs;
}

/// Dice's coefficient.
double similarity(const std::string& one, const std::string& other) {
  const auto left = letter_pairs(one);
  const auto right = letter_pairs(other);
  std::vector<std::pair<int, int>> shared;
  std::ranges::set_intersection(left, right, std::back_inserter(shared));
  return 2.0 * static_cast<double>(shared.size()) / static_cast<double>(left.size() + right.size());
}

} // namespace

std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates) {
  std::set<std::pair<double, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const bool is_part = name.size() > 2 && candidate.starts_with(name);
    ranked.emplace(-std::max(similarity(name.substr(0, 100), candidate), is_part ? 0.9 : 0), candidate);
  }
  std::vector<std::string> best;
  for (const auto& [rank, candidate] : ranked) {
    if (best.size() < most_suggestions &&
        -rank >= std::max(least_similarity, -ranked.begin()->first - margin)) {
      best.push_back(candidate);
    }
  }
  std::string text;
  for (std::size_t i = 0; i < best.size(); ++i) {
    const char* joint = i + 1 < best.size() ? ", '" : " or '";
    text.append(i == 0 ? "; did you mean '" : joint).append(best[i]).append("'");
  }
  return text.empty() ? text : text + '?';
}

} // namespace gradplan::catalogue
