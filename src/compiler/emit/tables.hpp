#pragma once

#include <map>
#include <vector>

namespace gradplan {

/// What a kernel reads from the instance. Its source holds only offsets into these, so that it neither
/// grows with the instance nor changes with real non-fluents.
class Tables {
public:
  /// Each returns the offset of its first value.
  int add_reals(const std::vector<double>& values);
  int add_indices(const std::vector<int>& values);

  [[nodiscard]] const std::vector<double>& reals() const { return reals_; }
  [[nodiscard]] const std::vector<int>& indices() const { return indices_; }

private:
  std::vector<double> reals_;
  std::vector<int> indices_;
  std::map<std::vector<int>, int> known_indices_;
};

} // namespace gradplan
