#pragma once

#include "runtime/cuda/session.hpp"
#include "runtime/device.hpp"

namespace gradplan::cuda {

/// `open_gpu` over a given driver.
std::shared_ptr<Device> open_device(const Driver& driver, int ordinal,
                                    std::shared_ptr<const Bundle> bundle = nullptr);
/// For the libraries that work on a GPU's stream. The device must be one that `open_device` gave.
std::shared_ptr<const Session> session_of(const Device& device);

} // namespace gradplan::cuda
