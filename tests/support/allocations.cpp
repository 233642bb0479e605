#include "support/allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::int64_t> calls = 0;
std::atomic<std::int64_t> bytes_held = 0;

void* take(std::size_t bytes, std::align_val_t alignment = {}) noexcept {
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(static_cast<std::size_t>(alignment), alignof(std::max_align_t)),
                     std::max<std::size_t>(bytes, 1)) != 0) {
    return nullptr;
  }
  calls.fetch_add(1, std::memory_order_relaxed);
  bytes_held.fetch_add(static_cast<std::int64_t>(malloc_usable_size(memory)), std::memory_order_relaxed);
  return memory;
}

void* or_throw(void* memory) {
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void give_back(void* memory) noexcept {
  bytes_held.fetch_sub(static_cast<std::int64_t>(malloc_usable_size(memory)), std::memory_order_relaxed);
  std::free(memory);
}

} // namespace

// The standard library's array forms call these; a sanitizer's pair up among themselves.
// clang-format off
void* operator new(std::size_t bytes) { return or_throw(take(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) { return or_throw(take(bytes, alignment)); }
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return take(bytes); }
void operator delete(void* memory) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { give_back(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept { give_back(memory); }
// clang-format on

namespace gradplan::testing {

std::int64_t allocations() {
  return calls;
}

std::int64_t allocated_bytes() {
  return bytes_held;
}

} // namespace gradplan::testing
