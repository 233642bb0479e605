#pragma once

#include <memory>
#include <vector>

namespace gradplan {

/// One digit of a row number, most significant first, and how far it moves the target.
struct Axis {
  int extent = 1;
  int stride = 0;

  bool operator==(const Axis&) const = default;
};

/// A function from `from` rows to `to` rows: strides over a dense range, or a list where guards have made it
/// sparse. A gather reads through it; a reduction folds each row into the one it maps to.
struct IndexMap {
  int from = 0;
  int to = 0;
  std::vector<Axis> axes;
  int offset = 0;
  bool listed = false;
  std::vector<int> list;

  bool operator==(const IndexMap&) const = default;

  [[nodiscard]] int at(int row) const;
  /// `at` of every row.
  [[nodiscard]] std::vector<int> targets() const;
  [[nodiscard]] bool is_identity() const;
  /// Whether it only drops and reorders axes, so that the rows behind a target are a dense range.
  [[nodiscard]] bool is_projection() const;
  [[nodiscard]] bool is_injective() const;
};

using MapPtr = std::shared_ptr<const IndexMap>;

MapPtr strided_map(const std::vector<Axis>& axes, int offset, int to);
MapPtr listed_map(std::vector<int> list, int to);
MapPtr identity_map(int size);
/// Every row to the only row.
MapPtr collapse_map(int size);
/// `rows` x `columns` to its row.
MapPtr row_map(int rows, int columns);
/// To the row-major pair of two maps' targets.
MapPtr pair_map(const MapPtr& major, const MapPtr& minor);
/// `second` after `first`.
MapPtr compose(const MapPtr& first, const MapPtr& second);

/// The rows that map to target k are `rows[starts[k]]` up to `rows[starts[k + 1]]`, ascending.
struct Transposed {
  std::vector<int> starts;
  std::vector<int> rows;

  [[nodiscard]] int longest() const;
};

Transposed transpose(const IndexMap& map);

} // namespace gradplan
