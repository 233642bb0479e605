#include "compiler/model/series_header.hpp"

#include "compiler/model/ground_names.hpp"
#include "compiler/model/symbols.hpp"
#include "core/map_to_vector.hpp"
#include "parser/diagnostics.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <array>

namespace gradplan {
namespace {

/// A header lies among so many of the first records.
constexpr std::size_t kMostTitleRecords = 100;

/// The place of the name that is the same, or else of the only one that differs in letter case alone, or -1.
int find_in_any_case(std::string_view name, const std::vector<std::string_view>& names) {
  const auto is_alike = [&](std::string_view other) {
    return boost::iequals(name, other, std::locale::classic());
  };
  auto found = std::ranges::find(names, name);
  if (found == names.end() && std::ranges::count_if(names, is_alike) == 1) {
    found = std::ranges::find_if(names, is_alike);
  }
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

Heading read_objects(const CheckedModel& model, const Fluent& fluent, const std::string& text) {
  const std::vector<std::string_view> parts = split_ground_name(text);
  if (parts.size() - 1 != fluent.parameters.size()) {
    return {text,
            {},
            ticked(fluent.name) + " takes " + counted(fluent.parameters.size(), "argument") +
                (text.find(" (") != std::string::npos ? " and no unit" : "") +
                (fluent.size > 0 ? "; did you mean " +
                                       ticked(model.ground_name(
                                           static_cast<FluentId>(&fluent - model.fluents.data()), 0)) +
                                       '?'
                                 : "")};
  }
  std::int64_t ground = 0;
  for (std::size_t i = 0; i < fluent.parameters.size(); ++i) {
    const ObjectType& type = model.types[fluent.parameters[i]];
    const auto objects =
        map_to_vector(type.objects, [](const std::string& object) { return bare_name(object); });
    const int object = find_in_any_case(bare_name(parts[i + 1]), objects);
    if (object < 0) {
      return {text,
              {},
              ticked(parts[i + 1]) + " is not a value of type " + ticked(type.name) +
                  did_you_mean(parts[i + 1], objects)};
    }
    ground = ground * std::ssize(objects) + object;
  }
  return {text, fluent.offset + ground};
}

Heading read_heading(const CheckedModel& model, const std::string& text) {
  const std::string_view name = split_ground_name(text).front();
  const auto names_of = [&](bool of_series) {
    return map_to_vector(model.fluents, [&](const Fluent& fluent) {
      const bool can_vary = fluent.role == Role::NonFluent && fluent.type.kind == ValueKind::Real;
      return can_vary == of_series ? std::string_view(fluent.name) : "\n";
    });
  };
  if (const int id = find_in_any_case(name, names_of(true)); id >= 0) {
    return read_objects(model, model.fluents[id], text);
  }
  if (text.empty() || names_time(text) || parse_spreadsheet_number(text, '.') ||
      parse_spreadsheet_number(text, ',')) {
    return {text};
  }
  if (find_in_any_case(name, names_of(false)) >= 0) {
    return {text, {}, "it is not a real non-fluent, and only those can be series"};
  }
  // Spreadsheets often give a unit after the name.
  const std::string advice = did_you_mean(name.substr(0, name.find_first_of(" [")), names_of(true));
  return {text, {}, advice.empty() ? "" : "there is no such non-fluent" + advice};
}

std::vector<Heading> read_headings(const CheckedModel& model, const CsvRecord& record, char separator) {
  std::vector<std::string> cells;
  for (std::string& cell : split_cells(record.text, separator)) {
    // A name with several objects is clear even without its quotes.
    if (!cells.empty() && std::ranges::count(cells.back(), '(') > std::ranges::count(cells.back(), ')')) {
      cells.back() += separator + cell;
    } else {
      cells.push_back(std::move(cell));
    }
  }
  return map_to_vector(cells, [&](const std::string& cell) { return read_heading(model, cell); });
}

std::pair<std::ptrdiff_t, std::ptrdiff_t> names_in(const std::vector<Heading>& headings) {
  return {std::ranges::count_if(headings, [](const Heading& each) { return each.index.has_value(); }),
          std::ranges::count_if(headings, [](const Heading& each) { return !each.fault.empty(); })};
}

/// With the separator that finds the most names. A single column has semicolons, so its commas are decimal.
SeriesHeader as_header(const CheckedModel& model, const std::vector<CsvRecord>& records, std::size_t record) {
  SeriesHeader best{record, ';', {}};
  for (const char separator : {';', '\t', ','}) {
    std::vector<Heading> headings = read_headings(model, records[record], separator);
    if (std::pair(names_in(headings), headings.size()) >
        std::pair(names_in(best.headings), best.headings.size())) {
      best = {record, separator, std::move(headings)};
    }
  }
  return best;
}

} // namespace

bool names_time(std::string_view heading) {
  constexpr std::array kWords = {"t",        "step", "index",   "time",   "timestamp", "date",
                                 "datetime", "day",  "hour",    "period", "unnamed",   "year",
                                 "month",    "week", "weekday", "minute"};
  const std::string word = boost::to_lower_copy(
      std::string(heading.substr(0, heading.find_first_of(" _-/:(["))), std::locale::classic());
  return std::ranges::find(kWords, word) != kWords.end();
}

SeriesHeader find_series_header(const CheckedModel& model, const std::vector<CsvRecord>& records) {
  SeriesHeader found;
  for (std::size_t record = 0; record < std::min(records.size(), kMostTitleRecords); ++record) {
    SeriesHeader next = as_header(model, records, record);
    const auto [names, faults] = names_in(next.headings);
    const bool has_numbers = std::ranges::any_of(next.headings, [](const Heading& cell) {
      return parse_spreadsheet_number(cell.text, '.') || parse_spreadsheet_number(cell.text, ',');
    });
    if (has_numbers && names_in(found.headings).first > 0) {
      break;
    }
    // A title may be a name too, so the last one before the numbers counts.
    if (names > 0 || (faults > 0 && !has_numbers && names_in(found.headings).first == 0)) {
      found = std::move(next);
    }
  }
  return found;
}

} // namespace gradplan
