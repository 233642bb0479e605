#include "many/record.hpp"

#include "io/json.hpp"

namespace gradplan::cli {
namespace {

template <class AnyRecord> auto fields_of(AnyRecord& record) {
  auto& [mean, standard_error, violations, epochs, rollout_steps] = record.totals;
  return std::tie(record.index, record.status, record.device, record.key, record.document, record.error,
                  record.warnings, mean, standard_error, violations, epochs, rollout_steps);
}

} // namespace

Record failed_record(std::size_t index, ExitStatus status, const std::string& error) {
  return {.index = index,
          .status = status,
          .document = json_text({{"error", error}, {"status", status}}),
          .error = error};
}

std::string serialized(const Record& record) {
  // Unlike JSON text, CBOR keeps infinities and bytes that are not UTF-8.
  std::string bytes;
  Json::to_cbor(fields_of(record), bytes);
  return bytes;
}

Record deserialized(const std::string& bytes) {
  const Json values = Json::from_cbor(bytes);
  auto next = values.begin();
  Record record;
  std::apply([&](auto&... field) { (next++->get_to(field), ...); }, fields_of(record));
  return record;
}

} // namespace gradplan::cli
