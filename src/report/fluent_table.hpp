#pragma once

#include <gradplan/simulator.hpp>

#include <span>
#include <string>
#include <vector>

namespace gradplan::report {

/// The ground fluents of one flat vector, with their names spelled out once.
class FluentTable {
public:
  FluentTable(const Model& model, Vector vector);

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] const std::string& name(std::size_t index) const { return names_[index]; }
  /// The name without its objects.
  [[nodiscard]] std::string_view fluent(std::size_t index) const {
    return std::string_view(names_[index]).substr(0, names_[index].find('('));
  }
  [[nodiscard]] ValueKind kind(std::size_t index) const { return model_.kind(vector_, index); }
  [[nodiscard]] std::span<const std::string> value_names(std::size_t index) const {
    return model_.value_names(vector_, index);
  }
  /// The position of a name, which is quickest to find if it is `expected`. Throws if there is none.
  [[nodiscard]] std::size_t find(std::string_view name, std::size_t expected) const;

  /// A JSON object that gives each name the text `value_of(index)`. These objects can have millions of
  /// members, for which the JSON library takes over twice as long (docs/architecture.md). RDDL's names need
  /// no escapes.
  template <typename ValueOf> [[nodiscard]] std::string json_object(const ValueOf& value_of) const {
    std::string text = "{";
    for (std::size_t index = 0; index < size(); ++index) {
      text.append(index == 0 ? "\"" : ", \"").append(names_[index]).append("\": ").append(value_of(index));
    }
    text += '}';
    return text;
  }
  /// A JSON object that gives each name its value, by kind: `true`, `3`, `0.5` or `"@green"`.
  [[nodiscard]] std::string json(std::span<const double> values) const;
  /// The same for people: `a = true, b = 0.5`.
  [[nodiscard]] std::string describe(std::span<const double> values) const;

private:
  Model model_;
  Vector vector_;
  std::vector<std::string> names_;
};

/// One step of a trajectory.
std::string step_json(const FluentTable& states, const FluentTable& actions, const Step& step);

/// The shortest digits that read back exactly, in any locale.
std::string exact_real(double value);
/// The same, or `null` for an infinity or a NaN.
std::string json_real(double value);

/// One value for people: `true`, `3`, `0.5` or `@green`.
std::string describe_value(const Model& model, Vector vector, std::size_t index, double value);

} // namespace gradplan::report
