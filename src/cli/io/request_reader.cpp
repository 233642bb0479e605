#include "io/request_reader.hpp"

#include "io/json.hpp"
#include "io/json_errors.hpp"
#include "problems/changes.hpp"

#include <algorithm>
#include <cmath>
#include <istream>
#include <limits>

namespace gradplan::cli {
namespace {

constexpr std::size_t most_values_listed = 8;

/// The ground fluent that a value is for.
struct Target {
  const Model& model;
  Vector vector = Vector::State;
  std::size_t index = 0;

  [[nodiscard]] ValueKind kind() const { return model.kind(vector, index); }
  [[nodiscard]] std::span<const std::string> value_names() const { return model.value_names(vector, index); }
};

std::string accepted_values(const Target& target) {
  switch (target.kind()) {
  case ValueKind::Bool: return "true or false";
  case ValueKind::Int: return "a whole number";
  case ValueKind::Real: return "a number";
  case ValueKind::Object: break;
  }
  const std::span<const std::string> names = target.value_names();
  std::string list = "one of";
  for (std::size_t i = 0; i < std::min(names.size(), most_values_listed); ++i) {
    list += (i == 0 ? " \"" : ", \"") + names[i] + '"';
  }
  return names.size() > most_values_listed ? list + ", ..." : list;
}

/// Numbers also stand for bools and objects, as they do in the output of `step`.
bool accepts_number(const Target& target, double value) {
  const bool whole = value == std::trunc(value);
  switch (target.kind()) {
  case ValueKind::Bool: return value == 0 || value == 1;
  case ValueKind::Int: return whole && std::abs(value) <= 0x1p53;
  case ValueKind::Object:
    return whole && value >= 0 && value < static_cast<double>(target.value_names().size());
  case ValueKind::Real: break;
  }
  return true;
}

} // namespace

/// Puts values straight into the request as the JSON parser meets them.
class RequestReader::Parser final : public Json::json_sax_t {
public:
  explicit Parser(RequestReader& reader)
      : reader_(reader), request_(reader.request_), line_(reader.input_.line()), source_(line_),
        target_{reader.model_} {}

  void parse() {
    std::istream stream(&source_);
    Json::sax_parse(stream, this);
  }

  bool start_object(std::size_t /*size*/) override {
    mark_token();
    if (depth_ >= 2 || (depth_ == 1 && section_ <= Section::Detail)) {
      reject("an object");
    }
    ++depth_;
    return true;
  }

  bool end_object() override {
    mark_token();
    --depth_;
    return true;
  }

  bool key(std::string& name) override {
    mark_token();
    depth_ == 1 ? choose_section(name) : choose_fluent(name);
    return true;
  }

  bool number_integer(std::int64_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return number(value); }

  bool boolean(bool value) override {
    mark_token();
    if (depth_ == 1 && section_ == Section::Detail) {
      request_.wants_detail = value;
      return true;
    }
    if (!takes_value() || target_.kind() != ValueKind::Bool) {
      reject(value ? "true" : "false");
    }
    return store(value ? 1 : 0);
  }

  bool string(std::string& value) override {
    mark_token();
    const std::optional<double> found =
        takes_value() ? find_value(target_.value_names(), value) : std::nullopt;
    if (!found) {
      reject('"' + shortened(value) + '"');
    }
    return store(*found);
  }

  bool null() override { return reject_token("null"); }
  bool binary(binary_t& /*bytes*/) override { return reject_token("binary data"); }

  bool start_array(std::size_t /*size*/) override {
    mark_token();
    if (depth_ != 2 || section_ != Section::Series) {
      reject("an array");
    }
    request_.series.push_back({target_.index, {}});
    ++depth_;
    return true;
  }

  bool end_array() override {
    --depth_;
    if (request_.series.back().values.empty()) {
      reject("an empty array");
    }
    mark_token();
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw reader_.input_.error_at(std::max<std::size_t>(position, 1) - 1, invalid_json(error.what()));
  }

private:
  /// The first two hold one value, and the others an object of fluents.
  enum class Section : std::uint8_t { Step, Detail, State, Action, Observation, NonFluents, Series };

  [[nodiscard]] bool takes_value() const { return depth_ == (section_ == Section::Series ? 3 : 2); }

  /// The parser says only where a token ends; it began after the one before.
  void mark_token() {
    token_begin_ = std::min(line_.find_first_not_of(" \t\r:,", token_end_), line_.size());
    token_end_ = source_.position();
  }

  void choose_section(const std::string& name) {
    constexpr std::array<std::string_view, 7> keys = {"step",        "detail",      "state", "action",
                                                      "observation", "non_fluents", "series"};
    const bool decision = reader_.form_ == Form::Decision;
    const auto found = std::ranges::find(keys, name);
    section_ = static_cast<Section>(found - keys.begin());
    next_index_ = 0;
    if (found == keys.end() || (section_ != Section::State && (section_ == Section::Action) == decision)) {
      fail("unknown key \"" + shortened(name) + "\"; expected " +
           (decision ? R"("step", "state", "observation", "non_fluents", "series" or "detail")"
                     : R"("state" or "action")"));
    }
  }

  void choose_fluent(std::string_view name) {
    // Environments pass on whatever they show as the state, which on a POMDP is the observation.
    const bool observed =
        section_ == Section::Observation ||
        (section_ == Section::State && reader_.form_ == Form::Decision &&
         reader_.observed_fluents_.contains(name.substr(0, std::min(name.find('('), name.find("___")))));
    try {
      if (section_ >= Section::NonFluents) {
        target_.vector = Vector::NonFluent;
        target_.index = reader_.model_.index(Vector::NonFluent, name);
      } else if (observed) {
        aim_at(Vector::Observation, reader_.observations_, request_.observation, name);
      } else if (section_ == Section::State) {
        aim_at(Vector::State, reader_.states_, request_.state, name);
      } else {
        aim_at(Vector::Action, reader_.actions_, request_.action, name);
      }
    } catch (const Error& unknown) {
      fail(unknown.what());
    }
    if (section_ == Section::Series && target_.kind() != ValueKind::Real) {
      fail("'" + target_name() + "' is not a real non-fluent, and only those can be series");
    }
    request_.observed |= observed;
  }

  void aim_at(Vector vector, const FluentTable& table, std::span<double> values, std::string_view name) {
    target_.vector = vector;
    target_.index = table.find(name, next_index_);
    next_index_ = target_.index + 1;
    values_ = values;
  }

  [[nodiscard]] std::string target_name() const { return reader_.model_.name(target_.vector, target_.index); }

  bool number(double value) {
    mark_token();
    if (takes_value() && accepts_number(target_, value)) {
      return store(value);
    }
    const bool is_count =
        value >= 0 && value <= std::numeric_limits<int>::max() && value == std::trunc(value);
    if (depth_ != 1 || section_ != Section::Step || !is_count) {
      const std::size_t end = line_.find_first_not_of("+-.0123456789eE", token_begin_);
      reject(shortened(line_.substr(token_begin_, end - token_begin_)));
    }
    request_.step = static_cast<int>(value);
    reader_.step_offset_ = token_begin_;
    return true;
  }

  bool store(double value) {
    if (section_ == Section::Series) {
      request_.series.back().values.push_back(value);
    } else if (section_ == Section::NonFluents) {
      request_.non_fluents.push_back({target_.index, value});
    } else {
      values_[target_.index] = value;
    }
    return true;
  }

  bool reject_token(const std::string& found) {
    mark_token();
    reject(found);
  }

  [[noreturn]] void reject(const std::string& found) const {
    std::string wanted = "expected a JSON object";
    if (depth_ >= 2) {
      wanted = "'" + target_name() + "' takes " +
               (section_ == Section::Series ? "an array of numbers" : accepted_values(target_));
    } else if (depth_ == 1) {
      wanted = section_ == Section::Step     ? "\"step\" takes a whole number from 0"
               : section_ == Section::Detail ? "\"detail\" takes true or false"
                                             : "expected an object of fluents";
    }
    fail(wanted + ", found " + found);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw reader_.input_.error_at(token_begin_, message);
  }

  RequestReader& reader_;
  Request& request_;
  std::string_view line_;
  TextSource source_;
  std::size_t token_begin_ = 0;
  std::size_t token_end_ = 0;
  int depth_ = 0;
  Section section_ = Section::Step;
  Target target_;
  /// Of the target's vector, unless it is a non-fluent.
  std::span<double> values_;
  std::size_t next_index_ = 0;
};

RequestReader::RequestReader(const Model& model, Form form)
    : model_(model), form_(form), states_(model, Vector::State), actions_(model, Vector::Action),
      observations_(model, Vector::Observation) {
  for (std::size_t index = 0; index < observations_.size(); ++index) {
    observed_fluents_.emplace(observations_.fluent(index));
  }
}

const Request& RequestReader::parse_line() {
  request_.step.reset();
  request_.state.assign(model_.initial_state().begin(), model_.initial_state().end());
  request_.action.assign(model_.default_action().begin(), model_.default_action().end());
  request_.observation.assign(observations_.size(), 0);
  request_.observed = request_.wants_detail = false;
  request_.non_fluents.clear();
  request_.series.clear();
  Parser(*this).parse();
  if (form_ == Form::Decision && !request_.step) {
    throw input_.error_at(0, "\"step\" is missing; step 0 begins an episode");
  }
  return request_;
}

} // namespace gradplan::cli
