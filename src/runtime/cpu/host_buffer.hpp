#pragma once

#include "runtime/device.hpp"

#include <span>

namespace gradplan {

/// Zeroed host memory. A large buffer takes its pages only when they are first written, and asks for huge
/// ones unless it `may_stay_empty`: clearing one takes long enough to miss a deadline.
std::unique_ptr<Buffer> allocate_host_buffer(std::size_t bytes, bool may_stay_empty = false);

/// Plain values in such a buffer: a vector would fault in all of its pages at once.
template <class T> class HostArray {
public:
  explicit HostArray(std::size_t count = 0, bool may_stay_empty = true)
      : buffer_(allocate_host_buffer(count * sizeof(T), may_stay_empty)),
        values_(static_cast<T*>(buffer_->address()), count) {}

  [[nodiscard]] std::span<T> all() { return values_; }
  [[nodiscard]] std::span<const T> all() const { return values_; }
  [[nodiscard]] T& operator[](std::ptrdiff_t index) { return values_[index]; }
  [[nodiscard]] const T& operator[](std::ptrdiff_t index) const { return values_[index]; }
  [[nodiscard]] T* data() { return values_.data(); }
  [[nodiscard]] const T* data() const { return values_.data(); }

private:
  std::unique_ptr<Buffer> buffer_;
  std::span<T> values_;
};

/// Numbers in huge pages, for whole plans.
class HostNumbers : public HostArray<double> {
public:
  explicit HostNumbers(std::size_t count = 0) : HostArray(count, false) {}
};

} // namespace gradplan
