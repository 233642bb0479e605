#include "runtime/pack/arena.hpp"

#include <algorithm>
#include <bit>

namespace gradplan {
namespace {

constexpr std::size_t kSlabBytes = 8 * Arena::kLargestPiece;
/// A line of a GPU's cache, so that no two planners share one.
constexpr std::size_t kSmallestPiece = 128;

std::size_t piece_for(std::size_t bytes) {
  return std::bit_ceil(std::max(bytes, kSmallestPiece));
}

} // namespace

void* Arena::take(std::size_t bytes) {
  const std::size_t size = piece_for(bytes);
  const std::lock_guard lock(mutex_);
  if (std::vector<void*>& returned = returned_[size]; !returned.empty()) {
    void* piece = returned.back();
    returned.pop_back();
    return piece;
  }
  if (size > unused_) {
    slabs_.push_back(device_.allocate(kSlabBytes));
    unused_ = kSlabBytes;
  }
  unused_ -= size;
  return static_cast<std::byte*>(slabs_.back()->address()) + unused_;
}

void Arena::give_back(void* piece, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  returned_[piece_for(bytes)].push_back(piece);
}

} // namespace gradplan
