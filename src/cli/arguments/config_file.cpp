#include "arguments/config_file.hpp"

#include "arguments/option_values.hpp"
#include "catalogue/suggestions.hpp"
#include "io/json_errors.hpp"
#include "io/output.hpp"

#include <gradplan/error.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <istream>

namespace gradplan::cli {
namespace {

using nlohmann::json;

/// A value as it would be typed on the command line.
std::string typed(const json& value) {
  if (value.is_array()) {
    std::string words;
    for (const json& item : value) {
      words += (words.empty() ? "" : " ") + typed(item);
    }
    return words;
  }
  const double number = value.is_number_float() ? value.get<double>() : NAN;
  if (number == std::trunc(number) && std::abs(number) <= 0x1p53) {
    return std::to_string(std::llround(number));
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

class ConfigReader {
public:
  ConfigReader(const CommandForm& form, Options& options)
      : form_(form), options_(options), file_(Source::read(options.config_file)) {
    if (file_.text.starts_with(byte_order_mark)) {
      file_.text.erase(0, byte_order_mark.size());
    }
  }

  void apply() {
    const json config = parse();
    if (!config.is_object()) {
      fail(0, "expected a JSON object of options");
    }
    for (const auto& [key, value] : config.items()) {
      apply(key, value);
    }
  }

private:
  json parse() {
    TextSource source(file_.text);
    std::istream stream(&source);
    const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
      if (event == json::parse_event_t::key && depth == 1) {
        places_[parsed.get<std::string>()] = file_.text.rfind('"', source.position() - 2);
      }
      if (depth > 2 || (depth > 0 && event == json::parse_event_t::object_start)) {
        fail(source.position() - 1, "an option takes a number, a string, a bool or a list of numbers");
      }
      return true;
    };
    try {
      return json::parse(stream, watch);
    } catch (const json::exception& error) {
      fail(std::max<std::size_t>(source.position(), 1) - 1, invalid_json(error.what()));
    }
  }

  void apply(const std::string& key, const json& value) {
    // A log folder's config.json has these, but the command line names the planner and the problem.
    if (key == "planner" || key == "rddl" || key == "config") {
      return;
    }
    if (key == "warm_start") {
      options_.given["--warm-start"] = "";
      if (value == false) {
        log_message("note: as in tf-plan, a \"warm_start\" key turns warm starts on whatever its value");
      }
      return;
    }
    const Flag& flag = flag_for(key);
    if (value.is_null() || value == json::array()) {
      return;
    }
    try {
      if (flag.values == 0 && !value.is_boolean()) {
        throw BadValue("true or false");
      }
      const std::string text = flag.values == 0 && value == true ? "" : typed(value);
      flag.read(text);
      options_.given[flag.long_name()] = text;
      if (flag.values == 0 && value == false) {
        options_.given.erase(flag.long_name());
      }
    } catch (const BadValue& wanted) {
      fail(places_[key], '"' + key + "\" takes " + wanted.what() + ", found " + shortened(value.dump()));
    }
  }

  const Flag& flag_for(const std::string& key) {
    std::vector<std::string> keys;
    for (const Flag& flag : form_.flags) {
      if (keys.emplace_back(config_key(flag.long_name())) == key) {
        return flag;
      }
    }
    fail(places_[key],
         form_.name + " has no option \"" + shortened(key) + '"' + catalogue::did_you_mean(key, keys));
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& message) const {
    const std::string_view before = std::string_view(file_.text).substr(0, offset);
    throw Error(Error::Kind::Input, file_.name + ':' + std::to_string(std::ranges::count(before, '\n') + 1) +
                                        ':' + std::to_string(before.size() - before.rfind('\n')) +
                                        ": error: " + message);
  }

  const CommandForm& form_;
  Options& options_;
  Source file_;
  /// Where each key starts.
  std::map<std::string, std::size_t> places_;
};

} // namespace

std::string config_key(const std::string& flag) {
  std::string key = flag.substr(2);
  std::ranges::replace(key, '-', '_');
  return key;
}

void apply_config_file(const CommandForm& form, Options& options) {
  ConfigReader(form, options).apply();
}

} // namespace gradplan::cli
