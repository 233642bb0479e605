#pragma once

#include "cuda/driver.hpp"
#include "runtime/device.hpp"

namespace gradplan::cuda {

/// `open_gpu` over a given driver.
std::shared_ptr<Device> open_device(const Driver& driver, int ordinal);

} // namespace gradplan::cuda
