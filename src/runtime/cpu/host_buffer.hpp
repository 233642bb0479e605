#pragma once

#include "runtime/device.hpp"

#include <span>

namespace gradplan {

/// Zeroed host memory. A large buffer takes its pages only when they are first written, and asks for huge
/// ones.
std::unique_ptr<Buffer> allocate_host_buffer(std::size_t bytes);

/// Numbers in such a buffer, for whole plans: a vector would fault in all of its small pages at once.
class HostNumbers {
public:
  explicit HostNumbers(std::size_t count = 0)
      : buffer_(allocate_host_buffer(count * sizeof(double))),
        numbers_(static_cast<double*>(buffer_->address()), count) {}

  [[nodiscard]] std::span<double> all() { return numbers_; }
  [[nodiscard]] std::span<const double> all() const { return numbers_; }

private:
  std::unique_ptr<Buffer> buffer_;
  std::span<double> numbers_;
};

} // namespace gradplan
