#include "many/journal.hpp"

#include "io/json.hpp"

#include <gradplan/error.hpp>

#include <fstream>
#include <limits>

namespace gradplan::cli {
namespace {

constexpr std::string_view opening = R"({"gradplan_results": 1, )";
/// Its quotes are not escaped, so it cannot occur inside a string. The document's own members follow the key.
constexpr std::string_view key_mark = R"(, "key": ")";
constexpr std::string_view key_end = R"(", )";

/// Whether a run can have written it, at least in part. A power cut can leave zeros, and an editor blanks.
bool is_journal_line(std::string_view line) {
  using namespace std::string_view_literals;
  return line.starts_with(opening) || opening.starts_with(line) ||
         line.find_first_not_of("\0 \t\r"sv) == std::string::npos;
}

double number_or_nan(const Json& value) {
  return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
}

} // namespace

Journal::Journal(const std::filesystem::path& file) : file_(file) {
  std::ifstream lines(file, std::ios::binary);
  std::int64_t offset = 0;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (!is_journal_line(line)) {
      throw Error(Error::Kind::Input,
                  file.string() + ":" + std::to_string(number) +
                      ":1: this is not a result that this version of 'gradplan many' wrote; "
                      "give --results another file");
    }
    if (lines.eof()) {
      file_.truncate(offset);
      return;
    }
    remember(line, offset);
    offset += std::ssize(line) + 1;
  }
}

void Journal::remember(const std::string& line, std::int64_t offset) {
  const auto without_fluents = [](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    return event != Json::parse_event_t::key || (parsed != "trajectory" && parsed != "final_state");
  };
  try {
    const Json result = Json::parse(line, without_fluents);
    if (result.contains("error")) {
      results_.erase(result.at("key").get<std::string>());
      return;
    }
    const Json& violations = result.at("violations");
    const Totals totals{
        number_or_nan(result.at("return").at("mean")), number_or_nan(result.at("return").at("stderr")),
        violations.at("preconditions").get<std::int64_t>() + violations.at("invariants").get<std::int64_t>(),
        result.at("epochs").get<std::int64_t>()};
    const std::string key = result.at("key");
    const std::string mark = std::string(key_mark).append(key).append(key_end);
    if (const std::size_t found = line.find(mark); found != std::string::npos) {
      const std::size_t start = found + mark.size();
      results_[key] = {totals, {offset + static_cast<std::int64_t>(start), line.rfind('}') + 1 - start}};
    }
  } catch (const Json::exception&) { // NOLINT(bugprone-empty-catch)
    // A damaged line: its file is planned again.
  }
}

Record Journal::earlier_result(const std::string& key) const {
  const Result& result = results_.at(key);
  return {.totals = result.totals, .document = '{' + file_.read(result.members)};
}

void Journal::add(const std::filesystem::path& file, const Record& record) {
  std::string line = std::string(opening) + R"("file": )" + json_text(file.string());
  file_.append(line.append(key_mark).append(record.key).append(key_end).append(record.document, 1) + '\n');
}

} // namespace gradplan::cli
