#pragma once

#include "runtime/tiled_array.hpp"

#include <array>
#include <bitset>

namespace gradplan {

/// Plans or networks on a device: a row for each in every part that their kind uses.
struct ParameterStore {
  /// Only plans have `Rates`. Only networks have `Norms`, for their inputs, and `Heads`, for their outputs.
  enum Part : int { Parameters, FirstMoments, SecondMoments, Settings, Rates, Norms, Heads, kParts };
  using Parts = std::bitset<kParts>;

  /// The parts that decide a member's actions. A row of each, end to end, is its *policy*.
  static constexpr std::array kPolicyParts{Parameters, Norms, Heads};
  static constexpr Parts kPolicy{1 << Parameters | 1 << Norms | 1 << Heads};

  TiledArray& operator[](Part part) { return parts[part]; }
  [[nodiscard]] std::int64_t policy_size() const {
    return parts[Parameters].slots() - header + parts[Norms].slots() + parts[Heads].slots();
  }
  /// A shorter `policy` is the beginning of one.
  void read(int row, std::span<double> policy) const;
  void write(int row, std::span<const double> policy);

  std::array<TiledArray, kParts> parts;
  /// For plans, the slots from one step to the next. A plan's policy leaves out its header.
  int step_slots = 0;
  int header = 0;
};

} // namespace gradplan
