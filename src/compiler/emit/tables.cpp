#include "compiler/emit/tables.hpp"

namespace gradplan {

int Tables::add_reals(const std::vector<double>& values) {
  const int offset = static_cast<int>(reals_.size());
  reals_.insert(reals_.end(), values.begin(), values.end());
  return offset;
}

int Tables::add_indices(const std::vector<int>& values) {
  const auto [entry, added] = known_indices_.try_emplace(values, static_cast<int>(indices_.size()));
  if (added) {
    indices_.insert(indices_.end(), values.begin(), values.end());
  }
  return entry->second;
}

} // namespace gradplan
