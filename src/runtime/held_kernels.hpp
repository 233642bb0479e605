#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace gradplan {

class Device;
class Kernel;

/// The kernels of one device that are in use, by source. Safe to use concurrently.
class HeldKernels {
public:
  HeldKernels();
  ~HeldKernels();

  /// Those who ask for one source at once wait for a single `Device::load`.
  std::shared_ptr<Kernel> find_or_load(const std::string& source, Device& device);
  [[nodiscard]] bool contains(const std::string& source) const;
  /// From now on, so many of the kernels that were loaded last stay, whether they are in use or not.
  void keep(std::size_t count);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace gradplan
