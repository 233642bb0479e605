#include "planner/network/network_placement.hpp"

namespace gradplan {

std::unique_ptr<NetworkKernels> place_networks(const Blueprint& blueprint, const Setup& setup,
                                               const OpenBackend& open) {
  const DeviceKind kind = named_device(setup.options.execution);
  auto kernels = std::make_unique<NetworkKernels>(
      blueprint, open(kind == DeviceKind::Auto ? DeviceKind::Cpu : kind, setup.options.execution));
  kernels->load();
  return kernels;
}

} // namespace gradplan
