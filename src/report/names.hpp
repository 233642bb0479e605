#pragma once

#include <gradplan/planner.hpp>

#include <array>
#include <string_view>

namespace gradplan::report {

template <typename Value> struct Choice {
  std::string_view name;
  Value value;
};

template <typename Value, std::size_t Count> using Choices = std::array<Choice<Value>, Count>;

inline constexpr Choices<DeviceKind, 4> devices = {{{"auto", DeviceKind::Auto},
                                                    {"cpu", DeviceKind::Cpu},
                                                    {"gpu", DeviceKind::Gpu},
                                                    {"reference", DeviceKind::Reference}}};
inline constexpr Choices<PolicyKind, 3> policy_kinds = {
    {{"plan", PolicyKind::Plan}, {"network", PolicyKind::Network}, {"value", PolicyKind::Value}}};

template <typename Value, std::size_t Count>
std::string_view name_of(const Choices<Value, Count>& choices, Value value) {
  for (const Choice<Value>& choice : choices) {
    if (choice.value == value) {
      return choice.name;
    }
  }
  return "none";
}

} // namespace gradplan::report
