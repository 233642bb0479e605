#pragma once

#include "compiler/programs/task.hpp"
#include "engine/tile_step.hpp"

namespace gradplan {

/// The actions that closed-loop search tries in a state, as rows of a plan's parameters. The first is the
/// default. If the joint actions are few, all are listed. Otherwise each row changes one action fluent, and
/// the best changes are then tried together.
class ActionSet {
public:
  /// One action fluent set to another value.
  struct Change {
    int slot = 0;
    float value = 0;
    /// For an enum, its default's slot, and otherwise `slot`. Changes with the same exclude each other.
    int fluent = 0;
  };

  /// A parameter of which only some values are listed.
  struct Number {
    int slot = 0;
    float lower = 0;
    float upper = 0;
    float spacing = 0;
    bool is_whole = false;
  };

  explicit ActionSet(const Task& task);

  [[nodiscard]] int parameters() const { return parameters_; }
  [[nodiscard]] int listed() const { return static_cast<int>(rows_.size()) / stride(); }
  /// Whether the rows are all the joint actions.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }
  /// For `TileStep::run_rows`.
  [[nodiscard]] const float* rows_from(int row) const { return &rows_[std::size_t{1} * row * stride()]; }
  [[nodiscard]] std::span<const float> row(int row) const {
    return std::span(rows_from(row), stride()).subspan(TileStep::kFirstParameter);
  }
  /// How many changes each combination has. Empty if there is nothing to combine.
  [[nodiscard]] const std::vector<int>& combinations() const { return combinations_; }
  /// The one that a row after the first makes, if there are combinations.
  [[nodiscard]] const Change& change(int row) const { return changes_[row - 1]; }
  /// Makes a change to a step's parameters. Decoding drops those of the lowest `priority`, from 0 to 1,
  /// first.
  void apply(const Change& change, float priority, std::span<float> parameters) const;

private:
  [[nodiscard]] int stride() const { return TileStep::kFirstParameter + parameters_; }
  void list_changes(const Task& task);
  /// Whether all joint actions with up to `limit` changes fit in `most` rows.
  bool list_rows(int limit, int most);

  int parameters_;
  std::vector<char> is_flag_;
  std::vector<Change> changes_;
  std::vector<Number> numbers_;
  std::vector<float> rows_;
  std::vector<int> combinations_;
  bool is_complete_ = false;
};

} // namespace gradplan
