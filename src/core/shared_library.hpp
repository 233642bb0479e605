#pragma once

#include "core/files.hpp"

#include <string>
#include <string_view>

namespace gradplan {

/// Code loaded at run time. Failures are `Error::Kind::Resource`.
class SharedLibrary {
public:
  /// Opens a path, or searches the system's library folders for a bare name.
  static SharedLibrary open(const std::string& name);
  /// Loads a library's bytes with no need of a writable or executable file system.
  static SharedLibrary from_image(std::string_view image);

  SharedLibrary(SharedLibrary&& other) noexcept;
  SharedLibrary& operator=(SharedLibrary&&) = delete;
  ~SharedLibrary();

  template <typename Function> void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }
  /// Leaves the function null if there is none of that name.
  template <typename Function> void bind_if_present(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }
  /// The file that the loader took.
  [[nodiscard]] std::filesystem::path path() const;
  /// Leaves the code loaded until the process ends, for libraries that run threads or exit handlers.
  void keep_loaded() { handle_ = nullptr; }

private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  [[nodiscard]] void* find(const char* name) const;
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_;
  /// The loader knows an image by its descriptor's number, which must not be reused while it is loaded.
  Descriptor image_;
};

} // namespace gradplan
