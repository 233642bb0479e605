#pragma once

#include "json_writer.hpp"

#include <gradplan/model.hpp>

#include <span>
#include <string>
#include <vector>

namespace gradplan::cli {

/// The ground fluents of one flat vector, with their names spelled out once.
class FluentTable {
public:
  FluentTable(const Model& model, Vector vector);

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] const std::string& name(std::size_t index) const { return names_[index]; }
  [[nodiscard]] ValueKind kind(std::size_t index) const { return model_.kind(vector_, index); }
  [[nodiscard]] std::span<const std::string> value_names(std::size_t index) const {
    return model_.value_names(vector_, index);
  }
  /// The position of a name, which is quickest to find if it is `expected`. Throws if there is none.
  [[nodiscard]] std::size_t find(std::string_view name, std::size_t expected) const;

  /// Writes an object that gives each name its value, by kind: `true`, `3`, `0.5` or `"@green"`.
  void write(JsonWriter& json, std::span<const double> values) const;
  /// The same for people: `a = true, b = 0.5`.
  [[nodiscard]] std::string describe(std::span<const double> values) const;

private:
  /// The kind to write a value as. One that does not fit its fluent, such as a NaN, is shown as a real.
  [[nodiscard]] ValueKind shown_kind(std::size_t index, double value) const;

  Model model_;
  Vector vector_;
  std::vector<std::string> names_;
};

} // namespace gradplan::cli
