#include "problems/changes.hpp"

#include "arguments/option_values.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gradplan::cli {
namespace {

double parse_setting(const Model& model, Vector vector, std::size_t index, std::string_view text) {
  std::optional<double> value = parse_number<double>(text);
  const char* wanted = "a number";
  switch (model.kind(vector, index)) {
  case ValueKind::Bool:
    value = equal_ignoring_case(text, "true") ? 1 : (equal_ignoring_case(text, "false") ? 0 : value);
    wanted = "true or false";
    break;
  case ValueKind::Int: wanted = "a whole number"; break;
  case ValueKind::Object:
    value = find_value(model.value_names(vector, index), text);
    wanted = "one of its values";
    break;
  case ValueKind::Real: break;
  }
  if (!value) {
    throw Error(Error::Kind::Input, fmt::format("'{}' takes {}", model.name(vector, index), wanted));
  }
  return *value;
}

Model with_setting(const Model& model, std::string_view name, std::string_view text) {
  std::size_t index = 0;
  try {
    index = model.index(Vector::NonFluent, name);
  } catch (const Error& as_non_fluent) {
    try {
      index = model.index(Vector::State, name);
    } catch (const Error& as_state) {
      // The message that knows the fluent, or one like it, helps more.
      const auto is_helpful = [](std::string_view what) {
        return what.starts_with("in ") || what.ends_with('?');
      };
      throw is_helpful(as_state.what()) && !is_helpful(as_non_fluent.what()) ? as_state : as_non_fluent;
    }
    std::vector<double> state(model.initial_state().begin(), model.initial_state().end());
    state[index] = parse_setting(model, Vector::State, index, text);
    return model.with_initial_state(state);
  }
  return model.with_non_fluents({{index, parse_setting(model, Vector::NonFluent, index, text)}});
}

} // namespace

Changes::Changes(const Options& options) : settings_(options.settings) {
  if (!options.series_file.empty()) {
    series_ = Source::read(options.series_file);
  }
}

Model Changes::apply(Model model, Error::Kind kind,
                     const std::function<void(const std::string&)>& on_warning) const {
  if (series_) {
    model = model.with_series(model.read_series(*series_, on_warning));
  }
  for (const std::string& setting : settings_) {
    const std::size_t sign = setting.find('=');
    try {
      model = with_setting(model, setting.substr(0, sign), setting.substr(sign + 1));
    } catch (const Error& error) {
      throw Error(kind, fmt::format("--set {}: {}", setting, error.what()));
    }
  }
  return model;
}

std::optional<double> find_value(std::span<const std::string> names, std::string_view name) {
  const auto found = std::ranges::find_if(names, [&](std::string_view own) {
    return own == name || (own.starts_with('@') && own.substr(1) == name);
  });
  return found == names.end() ? std::nullopt : std::optional(static_cast<double>(found - names.begin()));
}

} // namespace gradplan::cli
