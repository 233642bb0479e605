#include "many/record.hpp"

namespace gradplan::cli {
namespace {

template <class Plain> void put(std::string& bytes, const Plain& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put(std::string& bytes, const std::string& text) {
  put(bytes, text.size());
  bytes += text;
}

template <class Plain> void take(std::string_view& bytes, Plain& value) {
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes = bytes.substr(sizeof value);
}

void take(std::string_view& bytes, std::string& text) {
  std::size_t size = 0;
  take(bytes, size);
  text = bytes.substr(0, size);
  bytes = bytes.substr(size);
}

template <class AnyRecord, class Visit> void visit_fields(AnyRecord& record, const Visit& visit) {
  visit(record.index);
  visit(record.status);
  visit(record.figures);
  for (auto* text : {&record.device, &record.key, &record.members, &record.error}) {
    visit(*text);
  }
}

} // namespace

std::string json_members(const std::function<void(JsonWriter&)>& write) {
  std::string text;
  JsonWriter json([&](std::string_view part) { text += part; });
  write(json);
  json.finish();
  text.pop_back();
  return text;
}

Record failed_record(std::size_t index, ExitStatus status, std::string error) {
  Record record;
  record.index = index;
  record.status = status;
  record.members = json_members([&](JsonWriter& json) {
    json.key("error").text(error).key("status").integer(static_cast<int>(status));
  });
  record.error = std::move(error);
  return record;
}

std::string serialized(const Record& record) {
  std::string bytes;
  visit_fields(record, [&](const auto& field) { put(bytes, field); });
  for (const std::string& warning : record.warnings) {
    put(bytes, warning);
  }
  return bytes;
}

Record deserialized(std::string_view bytes) {
  Record record;
  visit_fields(record, [&](auto& field) { take(bytes, field); });
  while (!bytes.empty()) {
    take(bytes, record.warnings.emplace_back());
  }
  return record;
}

} // namespace gradplan::cli
