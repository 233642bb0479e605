#include "placement/profile/costly_lines.hpp"

#include <algorithm>
#include <map>
#include <sstream>

namespace gradplan {
namespace {

constexpr std::size_t kMostLines = 8;
constexpr std::size_t kLongestText = 160;

/// In additions.
double cost_of(Value node) {
  constexpr int kNoiseCost = 15;
  const bool noise = node->op == Op::Input && (node->array == Array::Uniform || node->array == Array::Normal);
  const double rows = is_reduction(node->op) ? node[0]->size : node->size;
  return rows * (noise ? kNoiseCost : operation(node->op).cost);
}

std::string line_text(const Source& source, int number) {
  std::istringstream lines(source.text);
  std::string line;
  for (int read = 0; read < number; ++read) {
    std::getline(lines, line);
  }
  line.erase(0, line.find_first_not_of(" \t"));
  line.erase(line.find_last_not_of(" \t\r") + 1);
  std::size_t end = std::min(line.size(), kLongestText);
  while (end > 0 && (line[end] & 0xC0) == 0x80) { // Inside a UTF-8 character.
    --end;
  }
  return end < line.size() ? line.substr(0, end) + "..." : line;
}

} // namespace

std::vector<CostlyLine> costly_lines(const CheckedModel& model, const Sweeps& sweeps) {
  using Place = std::pair<int, int>;
  std::map<Place, double> costs;
  double total = 0;
  for (const Program* sweep : {&sweeps.forward, &sweeps.backward}) {
    for (const Value node : sweep->nodes()) {
      const double cost = cost_of(node);
      total += cost;
      if (node->span.line > 0 && cost > 0) {
        costs[{node->span.source, node->span.line}] += cost;
      }
    }
  }
  std::vector<std::pair<Place, double>> ranked(costs.begin(), costs.end());
  std::ranges::sort(ranked, {}, [](const auto& entry) { return std::pair(-entry.second, entry.first); });
  ranked.resize(std::min(ranked.size(), kMostLines));
  std::vector<CostlyLine> lines;
  for (const auto& [place, cost] : ranked) {
    const Source& source = model.sources[place.first];
    lines.push_back({source.name, place.second, line_text(source, place.second), cost / total});
  }
  return lines;
}

} // namespace gradplan
