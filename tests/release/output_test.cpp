// Runs the commands in cpu.json and gpu.json, in order, and looks for what release 0.1.0 wrote. A later
// release adds entries to those files, and never changes one.
//
// An entry has a `command` and its `input`; its exit `status`, if not 0; patterns for stdout as `json` or as
// JSON `lines`, or pieces of its `text`; and a pattern for each of the `files` that it writes. The pattern
// for a CSV file is the start of its heading.

#include "release/commands.hpp"
#include "support/gpu.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gradplan::testing::released_output {
namespace {

using nlohmann::json;

std::string type_of(const json& value) {
  if (value.is_number()) {
    return value.is_number_float() ? "<real>" : "<int>";
  }
  return std::string("<") + value.type_name() + ">";
}

/// Where `value` first departs from `pattern`, or nothing. An object may have more keys, and a list more
/// items around those of the pattern. A type in angle brackets stands for any value of that type.
std::string departure(const json& pattern, const json& value, const std::string& path = "") {
  if (pattern.is_object() && value.is_object()) {
    for (const auto& [key, member] : pattern.items()) {
      const std::string inner = path + "." + key;
      std::string found = value.contains(key) ? departure(member, value[key], inner) : inner + " is missing";
      if (!found.empty()) {
        return found;
      }
    }
    return "";
  }
  if (pattern.is_array() && value.is_array()) {
    auto next = value.begin();
    for (const json& item : pattern) {
      const auto match =
          std::find_if(next, value.end(), [&](const json& own) { return departure(item, own).empty(); });
      if (match == value.end()) {
        return next == value.end() ? path + " lacks " + item.dump() : departure(item, *next, path + "[]");
      }
      next = match + 1;
    }
    return "";
  }
  const bool same = pattern == type_of(value) || (pattern == value && type_of(pattern) == type_of(value));
  return same ? "" : path + " is " + value.dump() + ", not " + pattern.dump();
}

json lines_of(const std::string& text) {
  return Outcome{0, text, ""}.lines();
}

void check_file(const std::filesystem::path& file, const json& pattern) {
  CAPTURE(file);
  const std::optional<std::string> text = read_bytes(file);
  REQUIRE(text);
  if (file.extension() == ".csv") {
    CHECK_THAT(text->substr(0, text->find('\n')) + ",", Catch::StartsWith(pattern.get<std::string>() + ","));
  } else {
    CHECK(departure(pattern, file.extension() == ".jsonl" ? lines_of(*text) : json::parse(*text)) == "");
  }
}

void check_recorded(const std::string& name) {
  const ScratchFolder out;
  write_bytes(out.path() / "wrong.rddl", "wrong");
  for (const json& entry : json::parse(read_bytes(source_file("tests/release/" + name)).value())) {
    const std::string command = entry.at("command");
    const Outcome outcome = run(release_words(command, out), entry.value("input", ""));
    CAPTURE(command, outcome.errors);
    REQUIRE(outcome.status == entry.value("status", 0));
    if (entry.contains("json")) {
      CHECK(departure(entry["json"], json::parse(outcome.output)) == "");
    }
    if (entry.contains("lines")) {
      CHECK(departure(entry["lines"], lines_of(outcome.output)) == "");
    }
    for (const std::string& piece : entry.value("text", Words())) {
      CHECK_THAT(outcome.output, Catch::Contains(piece));
    }
    const json files = entry.value("files", json::object());
    for (const auto& [file, pattern] : files.items()) {
      check_file(out.path() / file, pattern);
    }
  }
}

} // namespace

TEST_CASE("output may gain keys and items, but not lose, retype or rename them", "[release]") {
  const json pattern = json::parse(R"({"n": "<int>", "list": [{"name": "a"}, {"name": "b"}]})");
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {R"({"n": 1, "new": 0, "list": [{"name": "a", "new": 0}, {"name": "new"}, {"name": "b"}]})", ""},
      {R"({"list": [{"name": "a"}, {"name": "b"}]})", ".n is missing"},
      {R"({"n": 1.0, "list": [{"name": "a"}, {"name": "b"}]})", R"(.n is 1.0, not "<int>")"},
      {R"({"n": 1, "list": [{"name": "a"}, {"name": "c"}]})", R"(.list[].name is "c", not "b")"},
      {R"({"n": 1, "list": [{"name": "b"}, {"name": "a"}]})", R"(.list lacks {"name":"b"})"},
      {R"({"n": 1, "list": null})", R"(.list is null, not [{"name":"a"},{"name":"b"}])"},
  }));
  CHECK(departure(pattern, json::parse(text)) == expected);
}

TEST_CASE("the released output keeps its keys, types, names and columns", "[release]") {
  check_recorded("cpu.json");
}

TEST_CASE("the released output about a GPU keeps its keys, types and names", "[release][gpu]") {
  SKIP_WITHOUT_GPU();
  check_recorded("gpu.json");
}

} // namespace gradplan::testing::released_output
