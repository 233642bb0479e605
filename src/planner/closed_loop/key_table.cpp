#include "planner/closed_loop/key_table.hpp"

#include <algorithm>

namespace gradplan {
namespace {

constexpr std::size_t kFirstBuckets = 64;

} // namespace

KeyTable::KeyTable(int words, int capacity)
    : words_(words), capacity_(capacity), keys_(std::size_t{1} * words * capacity),
      buckets_(std::max(std::bit_ceil(std::size_t{2} * capacity), kFirstBuckets)) {
  clear();
}

void KeyTable::clear() {
  size_ = 0;
  used_buckets_ = kFirstBuckets;
  std::fill_n(buckets_.data(), used_buckets_, 0);
}

int& KeyTable::bucket(std::span<const std::uint32_t> key) {
  std::uint64_t hash = 1;
  for (const std::uint32_t word : key) {
    hash = mix_bits(hash + word);
  }
  for (hash = mix_bits(hash);; ++hash) {
    int& entry = buckets_.all()[hash & (used_buckets_ - 1)];
    if (entry == 0 || std::ranges::equal(key, this->key(entry - 1))) {
      return entry;
    }
  }
}

void KeyTable::grow() {
  used_buckets_ *= 2;
  std::fill_n(buckets_.data(), used_buckets_, 0);
  for (int i = 0; i < size_; ++i) {
    bucket(key(i)) = i + 1;
  }
}

int KeyTable::number(std::span<const std::uint32_t> key) {
  int& entry = bucket(key);
  if (entry > 0 || size_ == capacity_) {
    return entry - 1;
  }
  std::ranges::copy(key, keys_.data() + std::ptrdiff_t{size_} * words_);
  entry = ++size_;
  if (std::size_t{2} * size_ > used_buckets_) {
    grow();
  }
  return size_ - 1;
}

StatePacking::StatePacking(std::span<const char> is_flag) {
  Place flags;
  for (const char flag : is_flag) {
    if (flag != 0) {
      flags = flags.bit << 1U == 0 ? Place{words_++, 1} : Place{flags.word, flags.bit << 1U};
    }
    places_.push_back(flag != 0 ? flags : Place{words_++, 0});
  }
}

void StatePacking::pack(const float* values, std::ptrdiff_t stride, std::span<std::uint32_t> key) const {
  for (int slot = 0; slot < std::ssize(places_); ++slot) {
    set(key, slot, values[slot * stride]);
  }
}

void StatePacking::unpack(std::span<const std::uint32_t> key, Tile& states, int lane) const {
  for (int slot = 0; slot < std::ssize(places_); ++slot) {
    const auto [word, bit] = places_[slot];
    states[slot][lane] =
        bit == 0 ? std::bit_cast<float>(key[word]) : static_cast<float>((key[word] & bit) != 0);
  }
}

} // namespace gradplan
