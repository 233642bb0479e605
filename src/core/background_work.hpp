#pragma once

namespace gradplan {

/// While one exists, a thread does something that need not be finished, such as compiling for a device that
/// may never be used. A program that ends meanwhile must wait for it, or else run no static destructors.
class BackgroundWork {
public:
  BackgroundWork();
  BackgroundWork(const BackgroundWork&) = delete;
  BackgroundWork& operator=(const BackgroundWork&) = delete;
  ~BackgroundWork();

  [[nodiscard]] static bool is_running();
};

} // namespace gradplan
