#include "core/shared_library.hpp"

#include <gradplan/error.hpp>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <memory>
#include <mutex>
#include <utility>

namespace gradplan {
namespace {

/// The loader has a lock of its own, but ThreadSanitizer cannot see that one, and would report races.
std::mutex loader_mutex;
/// A child of `fork()` gets a new one, since it lacks the thread that may have held it.
[[maybe_unused]] const int loader_fork_handler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&loader_mutex); });

Error loader_error() {
  const char* message = dlerror();
  return {Error::Kind::Resource, message == nullptr ? "cannot load a shared library" : message};
}

} // namespace

SharedLibrary SharedLibrary::open(const std::string& name) {
  const std::lock_guard lock(loader_mutex);
  void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw loader_error();
  }
  return SharedLibrary(handle);
}

SharedLibrary SharedLibrary::from_image(std::string_view image) {
  Descriptor file(memfd_create("gradplan-kernel", MFD_CLOEXEC));
  if (!file.is_open() || !file.write(image)) {
    throw Error(Error::Kind::Resource, "cannot hold a compiled kernel in memory: " + system_message(errno));
  }
  SharedLibrary library = open("/proc/self/fd/" + std::to_string(file.number()));
  library.image_ = std::move(file);
  return library;
}

SharedLibrary::SharedLibrary(SharedLibrary&& other) noexcept
    : handle_(std::exchange(other.handle_, nullptr)), image_(std::move(other.image_)) {}

SharedLibrary::~SharedLibrary() {
  if (handle_ != nullptr) {
    const std::lock_guard lock(loader_mutex);
    dlclose(handle_);
  }
}

std::filesystem::path SharedLibrary::path() const {
  const link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    throw loader_error();
  }
  return map->l_name;
}

void* SharedLibrary::find(const char* name) const {
  return dlsym(handle_, name);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = find(name);
  if (address == nullptr) {
    throw loader_error();
  }
  return address;
}

} // namespace gradplan
