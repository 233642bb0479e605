#include "io/request_reader.hpp"

#include "io/json.hpp"
#include "io/json_errors.hpp"

#include <algorithm>
#include <cmath>
#include <istream>
#include <limits>

namespace gradplan::cli {
namespace {

constexpr std::size_t most_values_listed = 8;

std::string accepted_values(const FluentTable& table, std::size_t index) {
  switch (table.kind(index)) {
  case ValueKind::Bool: return "true or false";
  case ValueKind::Int: return "a whole number";
  case ValueKind::Real: return "a number";
  case ValueKind::Object: break;
  }
  const std::span<const std::string> names = table.value_names(index);
  std::string list = "one of";
  for (std::size_t i = 0; i < std::min(names.size(), most_values_listed); ++i) {
    list += (i == 0 ? " \"" : ", \"") + names[i] + '"';
  }
  return names.size() > most_values_listed ? list + ", ..." : list;
}

/// Numbers also stand for bools and objects, as they do in the output of `step`.
bool accepts_number(const FluentTable& table, std::size_t index, double value) {
  const bool whole = value == std::trunc(value);
  switch (table.kind(index)) {
  case ValueKind::Bool: return value == 0 || value == 1;
  case ValueKind::Int: return whole && std::abs(value) <= 0x1p53;
  case ValueKind::Object:
    return whole && value >= 0 && value < static_cast<double>(table.value_names(index).size());
  case ValueKind::Real: break;
  }
  return true;
}

} // namespace

/// Puts values straight into the request as the JSON parser meets them.
class RequestReader::Parser final : public Json::json_sax_t {
public:
  explicit Parser(RequestReader& reader) : reader_(reader), line_(reader.input_.line()), source_(line_) {}

  void parse() {
    std::istream stream(&source_);
    Json::sax_parse(stream, this);
  }

  bool start_object(std::size_t /*size*/) override {
    mark_token();
    if (depth_ == 2 || (depth_ == 1 && table_ == nullptr)) {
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
    if (depth_ != 2 || table_->kind(index_) != ValueKind::Bool) {
      reject(value ? "true" : "false");
    }
    return store(value ? 1 : 0);
  }

  bool string(std::string& value) override {
    mark_token();
    const auto names = depth_ == 2 ? table_->value_names(index_) : std::span<const std::string>();
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) {
      reject('"' + shortened(value) + '"');
    }
    return store(static_cast<double>(found - names.begin()));
  }

  bool null() override { return reject_token("null"); }
  bool binary(binary_t& /*bytes*/) override { return reject_token("binary data"); }
  bool start_array(std::size_t /*size*/) override { return reject_token("an array"); }
  bool end_array() override { return reject_token("an array"); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw reader_.input_.error_at(std::max<std::size_t>(position, 1) - 1, invalid_json(error.what()));
  }

private:
  /// The parser says only where a token ends; it began after the one before.
  void mark_token() {
    token_begin_ = std::min(line_.find_first_not_of(" \t\r:,", token_end_), line_.size());
    token_end_ = source_.position();
  }

  void choose_section(const std::string& name) {
    const bool decision = reader_.form_ == Form::Decision;
    next_index_ = 0;
    in_state_ = name == "state";
    if (in_state_) {
      table_ = &reader_.states_;
      values_ = reader_.request_.state;
    } else if (name == "action" && !decision) {
      table_ = &reader_.actions_;
      values_ = reader_.request_.action;
    } else if (name == "observation" && decision) {
      table_ = &reader_.observations_;
      values_ = reader_.request_.observation;
    } else if (name == "step" && decision) {
      table_ = nullptr;
    } else {
      fail("unknown key \"" + shortened(name) + "\"; expected " +
           (decision ? R"("step", "state" or "observation")" : R"("state" or "action")"));
    }
  }

  void choose_fluent(const std::string& name) {
    // Environments pass on whatever they show as the state, which on a POMDP is the observation.
    if (in_state_ && reader_.form_ == Form::Decision && reader_.observations_.size() > 0) {
      const bool observed = reader_.observed_fluents_.contains(name.substr(0, name.find('(')));
      table_ = observed ? &reader_.observations_ : &reader_.states_;
      values_ = observed ? reader_.request_.observation : reader_.request_.state;
    }
    try {
      index_ = table_->find(name, next_index_);
      next_index_ = index_ + 1;
    } catch (const Error& unknown) {
      fail(unknown.what());
    }
    reader_.request_.observed |= table_ == &reader_.observations_;
  }

  bool number(double value) {
    mark_token();
    if (depth_ == 2 && accepts_number(*table_, index_, value)) {
      return store(value);
    }
    const bool is_count =
        value >= 0 && value <= std::numeric_limits<int>::max() && value == std::trunc(value);
    if (depth_ != 1 || table_ != nullptr || !is_count) {
      const std::size_t end = line_.find_first_not_of("+-.0123456789eE", token_begin_);
      reject(shortened(line_.substr(token_begin_, end - token_begin_)));
    }
    reader_.request_.step = static_cast<int>(value);
    reader_.step_offset_ = token_begin_;
    return true;
  }

  bool store(double value) {
    values_[index_] = value;
    return true;
  }

  bool reject_token(const std::string& found) {
    mark_token();
    reject(found);
  }

  [[noreturn]] void reject(const std::string& found) const {
    std::string wanted = "expected a JSON object";
    if (depth_ == 2) {
      wanted = "'" + table_->name(index_) + "' takes " + accepted_values(*table_, index_);
    } else if (depth_ == 1) {
      wanted = table_ == nullptr ? "\"step\" takes a whole number from 0" : "expected an object of fluents";
    }
    fail(wanted + ", found " + found);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw reader_.input_.error_at(token_begin_, message);
  }

  RequestReader& reader_;
  std::string_view line_;
  TextSource source_;
  std::size_t token_begin_ = 0;
  std::size_t token_end_ = 0;
  int depth_ = 0;
  /// The section being read; null for `step`.
  const FluentTable* table_ = nullptr;
  bool in_state_ = false;
  std::span<double> values_;
  std::size_t index_ = 0;
  std::size_t next_index_ = 0;
};

RequestReader::RequestReader(const Model& model, Form form)
    : model_(model), form_(form), states_(model, Vector::State), actions_(model, Vector::Action),
      observations_(model, Vector::Observation) {
  for (std::size_t index = 0; index < observations_.size(); ++index) {
    observed_fluents_.emplace(observations_.fluent(index));
  }
}

const Request* RequestReader::next() {
  if (!input_.next()) {
    return nullptr;
  }
  request_.step.reset();
  request_.state.assign(model_.initial_state().begin(), model_.initial_state().end());
  request_.action.assign(model_.default_action().begin(), model_.default_action().end());
  request_.observation.assign(observations_.size(), 0);
  request_.observed = false;
  Parser(*this).parse();
  if (form_ == Form::Decision && !request_.step) {
    throw input_.error_at(0, "\"step\" is missing; step 0 begins an episode");
  }
  return &request_;
}

} // namespace gradplan::cli
