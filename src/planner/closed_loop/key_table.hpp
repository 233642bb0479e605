#pragma once

#include "engine/tile_step.hpp"

#include <bit>

namespace gradplan {

inline std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 31U)) * 0x9E3779B97F4A7C15U;
  return x ^ (x >> 29U);
}

/// Numbers keys of a fixed length in the order in which they are first seen, without allocating.
class KeyTable {
public:
  KeyTable(int words, int capacity);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int words() const { return words_; }
  [[nodiscard]] std::span<const std::uint32_t> key(int number) const {
    return keys_.all().subspan(std::size_t{1} * number * words_, words_);
  }
  /// -1 if it is new and the table is full.
  int number(std::span<const std::uint32_t> key);
  void clear();

private:
  /// Doubles the buckets in use, so that a small table stays in the cache.
  void grow();
  int& bucket(std::span<const std::uint32_t> key);

  int words_;
  int capacity_;
  int size_ = 0;
  std::size_t used_buckets_ = 0;
  HostArray<std::uint32_t> keys_;
  /// One more than a key's number, or 0.
  HostArray<int> buckets_;
};

/// Packs a state into a key: a bit for each bool, and a word for each number.
class StatePacking {
public:
  explicit StatePacking(std::span<const char> is_flag);

  [[nodiscard]] int words() const { return words_; }
  void set(std::span<std::uint32_t> key, int slot, float value) const {
    const auto [word, bit] = places_[slot];
    // Adding zero makes the two zeros one.
    key[word] =
        bit == 0 ? std::bit_cast<std::uint32_t>(value + 0.0F) : (key[word] & ~bit) | (value != 0 ? bit : 0);
  }
  /// The slots' values are `stride` apart.
  void pack(const float* values, std::ptrdiff_t stride, std::span<std::uint32_t> key) const;
  void unpack(std::span<const std::uint32_t> key, Tile& states, int lane) const;

private:
  struct Place {
    int word = 0;
    /// 0 for a number.
    std::uint32_t bit = 0;
  };

  std::vector<Place> places_;
  int words_ = 0;
};

} // namespace gradplan
