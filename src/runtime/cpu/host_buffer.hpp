#pragma once

#include "runtime/device.hpp"

namespace gradplan {

/// Zeroed host memory. A large buffer takes its pages only when they are first written.
std::unique_ptr<Buffer> allocate_host_buffer(std::size_t bytes);

} // namespace gradplan
