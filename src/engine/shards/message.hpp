#pragma once

#include "compiler/ir/program.hpp"

#include <string>
#include <type_traits>
#include <vector>

namespace gradplan {

class TiledArray;

/// What one shard tells another: values that are taken in the order in which they were put. Both ends are
/// the same program, so plain values travel as their bytes.
class Message {
public:
  Message() = default;
  explicit Message(std::string bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  /// Plain values, and strings and vectors of them.
  template <class... Values> Message& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }
  template <class... Values> void take(Values&... values) { (take_one(values), ...); }
  template <class Value> Value next() {
    Value value{};
    take_one(value);
    return value;
  }

  void put_rows(const TiledArray& array, int first, int count);
  void take_rows(TiledArray& array, int first, int count);
  void put_program(const Program& program);
  /// Builds it again in `graph`.
  Program take_program(Graph& graph);

private:
  template <class Value> void put_one(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      static_assert(std::is_trivially_copyable_v<typename Value::value_type>);
      put_one(value.size());
      bytes_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    }
  }

  template <class Value> void take_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      take_bytes(&value, sizeof value);
    } else {
      value.resize(next<std::size_t>());
      take_bytes(value.data(), value.size() * sizeof value[0]);
    }
  }

  void take_bytes(void* to, std::size_t count);

  std::string bytes_;
  std::size_t taken_ = 0;
};

} // namespace gradplan
