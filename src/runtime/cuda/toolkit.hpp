#pragma once

#include "core/shared_library.hpp"

#include <functional>
#include <limits>
#include <string>

namespace gradplan::cuda {

/// The card and the driver that a library must suit. By default, any.
struct Target {
  /// Such as 90 for sm_90.
  int architecture = 0;
  /// As the driver gives it, such as 12040 for CUDA 12.4.
  int driver_version = std::numeric_limits<int>::max();
};

/// Takes a library's entry points, or throws to have the next one tried.
using Bind = std::function<void(const SharedLibrary& code)>;

/// Opens the first copy of a file that `bind` accepts, wherever CUDA's libraries are installed. Throws why
/// the first that it found is of no use, or else that there is none. Messages call the library `title`.
SharedLibrary open_from_toolkit(const std::string& title, const std::string& file, const Bind& bind);
/// The same for a library that is numbered as CUDA is, such as `libnvrtc.so`, in a version that suits.
SharedLibrary open_for_target(const std::string& title, const std::string& stem, const Target& target,
                              const Bind& bind);
/// Why there is no version of such a library, or nothing if there is one.
std::string why_not_installed(const std::string& title, const std::string& stem);

} // namespace gradplan::cuda
