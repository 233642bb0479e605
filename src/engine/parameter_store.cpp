#include "engine/parameter_store.hpp"

#include <algorithm>

namespace gradplan {
namespace {

/// Calls `visit(array, first slot, piece of the policy)` for each part that the policy reaches.
template <class Store, class Number, class Visit>
void for_each_piece(Store& store, std::span<Number> policy, const Visit& visit) {
  for (const ParameterStore::Part part : ParameterStore::kPolicyParts) {
    const int first = part == ParameterStore::Parameters ? store.header : 0;
    const auto count = std::min<std::int64_t>(std::ssize(policy), store.parts[part].slots() - first);
    if (count > 0) {
      visit(store.parts[part], first, policy.first(count));
      policy = policy.subspan(count);
    }
  }
}

} // namespace

void ParameterStore::read(int row, std::span<double> policy) const {
  for_each_piece(*this, policy, [&](auto& array, int first, auto piece) { array.read(row, first, piece); });
}

void ParameterStore::write(int row, std::span<const double> policy) {
  for_each_piece(*this, policy, [&](auto& array, int first, auto piece) { array.write(row, first, piece); });
}

} // namespace gradplan
