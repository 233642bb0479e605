#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gradplan {

/// RDDL text, and the name that messages call it by.
struct Source {
  std::string name;
  std::string text;

  /// Throws an input error if the file cannot be read.
  static Source read(const std::filesystem::path& file);
};

struct LoadOptions {
  /// Which instance to take when the text holds several.
  std::string instance;
};

/// The flat vectors that the API passes around. Each holds one double per ground fluent: bools as
/// 0 and 1, enum and object values as their index in declaration order.
enum class Vector {
  State,
  Action,
  Observation,
  Intermediate, ///< With the derived fluents. Ordered by declared level, and then by name.
  NonFluent,    ///< Can be far too long to hold, so it is read and changed an entry at a time.
};

enum class ValueKind { Bool, Int, Real, Object };

struct NonFluentValue {
  /// The position in `Vector::NonFluent`.
  std::size_t index = 0;
  double value = 0;
};

/// A real non-fluent that changes with the step. It holds its first value before it starts, and its last
/// after it ends.
struct NonFluentSeries {
  /// The position in `Vector::NonFluent`.
  std::size_t index = 0;
  std::vector<double> values;
  /// The step of the first value.
  int first_step = 0;
  /// Whether its last value is meant to hold for good, so that no warning says that it ends early.
  bool is_endless = false;
};

/// A checked RDDL problem. Immutable, cheap to copy and safe to share between threads.
class Model {
public:
  /// Reads one file with all blocks, or several files in any order.
  static Model load(const std::vector<std::filesystem::path>& files, const LoadOptions& options = {});
  static Model parse(const std::vector<Source>& sources, const LoadOptions& options = {});

  [[nodiscard]] const std::string& domain_name() const;
  [[nodiscard]] const std::string& instance_name() const;
  /// Empty for `pos-inf` and `terminate-when`.
  [[nodiscard]] std::optional<int> horizon() const;
  [[nodiscard]] double discount() const;
  /// What was accepted but may not mean what its author thinks, formatted like errors.
  [[nodiscard]] std::span<const std::string> warnings() const;

  [[nodiscard]] std::size_t size(Vector vector) const;
  /// A ground name such as `flow(a,@high)`.
  [[nodiscard]] std::string name(Vector vector, std::size_t index) const;
  /// The position of such a name, or of pyRDDLGym's `flow___a__high`. Throws, with a suggestion, if there is
  /// none.
  [[nodiscard]] std::size_t index(Vector vector, std::string_view name) const;
  [[nodiscard]] ValueKind kind(Vector vector, std::size_t index) const;
  /// The names of the values of an enum or object fluent; empty for other kinds.
  [[nodiscard]] std::span<const std::string> value_names(Vector vector, std::size_t index) const;

  [[nodiscard]] std::span<const double> initial_state() const;
  [[nodiscard]] std::span<const double> default_action() const;

  /// For a series, its value at step 0.
  [[nodiscard]] double non_fluent(std::size_t index) const;
  /// Those that differ from their declared default, by position.
  [[nodiscard]] std::vector<NonFluentValue> non_fluents() const;
  /// The same problem with other values, for `Planner::update`. Of two for one position, the last counts.
  /// A series that is given a value stays a series, and has that value at every step.
  [[nodiscard]] Model with_non_fluents(const std::vector<NonFluentValue>& values) const;
  [[nodiscard]] Model with_non_fluent(std::string_view name, double value) const;
  [[nodiscard]] Model with_initial_state(std::span<const double> state) const;

  /// By position.
  [[nodiscard]] std::vector<NonFluentSeries> series() const;
  /// The same problem, in which these non-fluents change with the step too. Their values must be finite.
  [[nodiscard]] Model with_series(const std::vector<NonFluentSeries>& series) const;
  /// The series of a CSV file, for `with_series`: a column for each, headed by its ground name, and a row for
  /// each step from 0. Throws an input error, with the row and the column, unless the file is clear.
  [[nodiscard]] std::vector<NonFluentSeries>
  read_series(const Source& csv, const std::function<void(const std::string&)>& on_warning = {}) const;

private:
  friend struct Access;
  struct Impl;
  explicit Model(std::shared_ptr<const Impl> impl);

  std::shared_ptr<const Impl> impl_;
};

} // namespace gradplan
