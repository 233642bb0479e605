#pragma once

#include "compiler/model/checked_model.hpp"

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gradplan {

/// `f(a, b)`, or pyRDDLGym's `f___a__b`, as {f, a, b}.
std::vector<std::string_view> split_ground_name(std::string_view name);

/// Translates between ground names and positions in the flat vectors, with no table of ground names:
/// there can be millions. The model must outlive it.
class GroundNames {
public:
  explicit GroundNames(const CheckedModel& model);

  [[nodiscard]] std::size_t size(Vector vector) const;
  /// The fluent that a position belongs to. Throws a usage error past the end.
  [[nodiscard]] FluentId fluent_at(Vector vector, std::size_t index) const;
  /// The position of a name such as `flow(a,@high)`. Throws an input error, with a suggestion.
  [[nodiscard]] std::size_t index(Vector vector, std::string_view name) const;

private:
  [[nodiscard]] const std::vector<FluentId>& members(Vector vector) const;
  [[nodiscard]] const Fluent& find_fluent(Vector vector, std::string_view head, std::string_view name) const;
  [[nodiscard]] int find_object(TypeId type, std::string_view object, std::string_view name) const;

  const CheckedModel& model_;
  /// Per vector, its fluents in order.
  std::array<std::vector<FluentId>, 5> members_;
  std::unordered_map<std::string_view, FluentId> fluents_;
  /// Per type, by bare name.
  std::vector<std::unordered_map<std::string_view, int>> objects_;
};

} // namespace gradplan
