#pragma once

#include "runtime/device.hpp"

#include <memory>
#include <string>

namespace gradplan {

/// Why there is no NVRTC, or nothing if there is one. Needs no GPU and no driver.
std::string why_no_nvrtc();

namespace cuda {

struct Nvrtc;

/// The first NVRTC found whose code runs on a card under its driver.
class Compiler {
public:
  /// `driver_version` is as the driver gives it, such as 12040 for CUDA 12.4. Throws if none fits.
  Compiler(int architecture, int driver_version);

  /// Its version and its file.
  [[nodiscard]] std::string description() const;
  /// Changes whenever the same source could compile to different code.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] std::string compile(const std::string& source) const;

private:
  std::shared_ptr<const Nvrtc> nvrtc_;
  int architecture_;
};

} // namespace cuda
} // namespace gradplan
