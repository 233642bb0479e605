#include "planner/policy/document.hpp"

#include "core/files.hpp"
#include "core/map_to_vector.hpp"
#include "parser/diagnostics.hpp"

#include <gradplan/error.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cerrno>
#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdio>

namespace gradplan::saved {
namespace {

constexpr int kDeepest = 32;
/// What a reader wants to see first; the other members follow in order of name.
constexpr std::array kLeadingKeys = {"format", "version", "kind", "name", "fluent", "value"};

void append_number(std::string& bytes, double number) {
  static_assert(std::endian::native == std::endian::little);
  // Not every JSON tool keeps the sign of a zero.
  const auto image = std::bit_cast<std::array<char, sizeof number>>(number == 0 ? 0.0 : number);
  bytes.append(image.data(), image.size());
}

void append_value(std::string& bytes, const Json& value, int depth) {
  if (depth > kDeepest) {
    throw Refusal("the file is damaged: it is nested too deeply");
  }
  if (value.is_number()) {
    append_number(bytes, value.get<double>());
  } else if (value.is_string()) {
    bytes.append(value.get_ref<const std::string&>()).push_back('\0');
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.get_ref<const Json::object_t&>()) {
      bytes.append(key).push_back('\0');
      append_value(bytes, member, depth + 1);
    }
  } else if (value.is_array()) {
    for (const Json& item : value) {
      append_value(bytes, item, depth + 1);
    }
  } else {
    bytes += value.dump();
  }
}

/// Of the values rather than of the text, so that a file may be reformatted.
std::string checksum(const Json& document) {
  std::string bytes;
  append_value(bytes, document, 0);
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, XXH64(bytes.data(), bytes.size(), 0));
  return digits.data();
}

std::vector<std::string> keys_in_order(const Json& object) {
  std::vector<std::string> keys = Part(object).keys();
  std::ranges::stable_sort(keys, {}, [&](const std::string& key) {
    return std::pair(object[key].is_structured(), std::ranges::find(kLeadingKeys, key));
  });
  return keys;
}

/// A line for each row of numbers and for each fluent.
void print_value(std::string& text, const Json& value, const std::string& indent) {
  if (!value.is_structured() || (value.is_array() && (value.empty() || value[0].is_primitive()))) {
    text += value.dump();
    return;
  }
  const bool one_line = value.empty() || value.contains("name") || value.contains("fluent");
  const std::string inner = indent + "  ";
  const std::vector<std::string> keys = value.is_object() ? keys_in_order(value) : std::vector<std::string>();
  text += value.is_object() ? '{' : '[';
  for (std::size_t i = 0; i < value.size(); ++i) {
    text += one_line ? (i > 0 ? ", " : "") : (i > 0 ? ",\n" : "\n") + inner;
    text += value.is_object() ? Json(keys[i]).dump() + ": " : "";
    print_value(text, value.is_object() ? value[keys[i]] : value[i], inner);
  }
  text += (one_line ? "" : '\n' + indent) + (value.is_object() ? '}' : ']');
}

[[noreturn]] void cannot_read() {
  throw Refusal("cannot read the file: " + system_message(errno));
}

/// Reads as a stream, since the file may be a pipe or have no end.
Json parse_json(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) {
    cannot_read();
  }
  const int first = std::ungetc(std::fgetc(file.get()), file.get());
  try {
    return Json::parse(file.get());
  } catch (const Json::parse_error& error) {
    if (std::ferror(file.get()) != 0) {
      cannot_read();
    }
    if (first == EOF) {
      throw Refusal("the file is empty");
    }
    if (first != '{') {
      throw Refusal("this is not a saved plan or network, which is a JSON object in UTF-8");
    }
    throw Refusal(std::feof(file.get()) != 0
                      ? "the file is cut off"
                      : "the file is damaged: it stops being JSON at byte " + std::to_string(error.byte));
  } catch (const Json::out_of_range&) {
    throw Refusal("the file is damaged: it holds a number that is too large");
  }
}

} // namespace

double finite(double value) {
  if (!std::isfinite(value)) {
    throw Error(Error::Kind::Internal, "the policy holds a number that is not finite, so it cannot be saved");
  }
  return value;
}

double shortest(float value) {
  std::array<char, 32> digits{};
  double near = 0;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr, near);
  return finite(static_cast<float>(near) == value ? near : value);
}

std::string print(Json document, int version) {
  document["format"] = kFormat;
  document["version"] = version;
  std::string digest = checksum(document);
  document["checksum"] = std::move(digest);
  std::string text;
  print_value(text, document, "");
  return text + '\n';
}

Json parse(const std::filesystem::path& file) {
  Json document = parse_json(file);
  if (!document.contains("format") || document["format"] != kFormat) {
    throw Refusal(R"(this is not a saved plan or network: it lacks "format": ")" + std::string(kFormat) +
                  '"');
  }
  const int version = Part(document)["version"].integer(1, std::numeric_limits<int>::max());
  if (version > kVersion) {
    throw Refusal("the file has format version " + std::to_string(version) +
                  ", and this gradplan reads up to " + std::to_string(kVersion) + ": use a newer one");
  }
  const Part claim = Part(document)["checksum"];
  const std::optional<std::string> stored =
      claim.json().is_null() ? std::nullopt : std::optional(claim.text());
  document.erase("checksum");
  if (stored && checksum(document) != *stored) {
    throw Refusal("the file is damaged: its contents do not match its checksum (if it was edited on purpose, "
                  "set \"checksum\" to null)");
  }
  return document;
}

void Part::refuse(const std::string& complaint) const {
  throw Refusal("the file is damaged: " + (place_.empty() ? "it" : ticked(place_)) + ' ' + complaint);
}

void Part::expect(bool holds, const char* what) const {
  if (!holds) {
    refuse(std::string("is not ") + what);
  }
}

bool Part::has(const std::string& key) const {
  expect(value_->is_object(), "an object");
  return value_->contains(key);
}

Part Part::operator[](const std::string& key) const {
  if (!has(key)) {
    refuse("lacks " + ticked(key));
  }
  return Part((*value_)[key], place_.empty() ? key : place_ + '.' + key);
}

std::vector<std::string> Part::keys() const {
  expect(value_->is_object(), "an object");
  return map_to_vector(value_->get_ref<const Json::object_t&>(),
                       [](const auto& member) { return member.first; });
}

void Part::expect_list(std::optional<std::size_t> count) const {
  expect(value_->is_array(), "a list");
  if (count && value_->size() != *count) {
    refuse("has " + counted(value_->size(), "item") + ", but needs " + std::to_string(*count));
  }
}

Part Part::item(std::size_t index) const {
  return Part((*value_)[index], place_ + '[' + std::to_string(index) + ']');
}

std::vector<Part> Part::items(std::optional<std::size_t> count) const {
  expect_list(count);
  std::vector<Part> parts;
  parts.reserve(value_->size());
  for (std::size_t i = 0; i < value_->size(); ++i) {
    parts.push_back(item(i));
  }
  return parts;
}

const std::string& Part::text() const {
  expect(value_->is_string(), "a string");
  return value_->get_ref<const std::string&>();
}

bool Part::flag() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Part::number() const {
  expect(value_->is_number(), "a number");
  return value_->get<double>();
}

int Part::integer(int least, int most) const {
  const double value = number();
  if (value != std::floor(value) || value < least || value > most) {
    refuse("is not a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<int>(value);
}

template <class T> void Part::append_to(std::vector<T>& numbers, std::size_t count, bool nullable) const {
  expect_list(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Json& value = (*value_)[i];
    numbers.push_back(value.is_number() ? value.get<T>() : std::numeric_limits<T>::quiet_NaN());
    if (!std::isfinite(numbers.back()) && !(nullable && value.is_null())) {
      item(i).refuse(value.is_number() ? "is too large" : "is not a number");
    }
  }
}

template void Part::append_to(std::vector<float>&, std::size_t, bool) const;
template void Part::append_to(std::vector<double>&, std::size_t, bool) const;

} // namespace gradplan::saved
