#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace gradplan {

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (is_open()) {
    close(number_);
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

ScratchFolder::ScratchFolder() {
  for (const std::string& parent :
       {environment_variable("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    std::string name = parent + "/gradplan-XXXXXX";
    if (!parent.empty() && mkdtemp(name.data()) != nullptr) {
      path_ = std::filesystem::absolute(name);
      return;
    }
  }
  throw Error(Error::Kind::Resource,
              "cannot make a temporary folder (" + system_message(errno) + "); set TMPDIR to a writable one");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> read_bytes(const std::filesystem::path& file) {
  const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!input.is_open() || fstat(input.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  // The size is only a hint: the files of /proc report none.
  std::string bytes;
  bytes.reserve(status.st_size);
  std::array<char, 16384> chunk{};
  while (true) {
    const ssize_t count = read(input.number(), chunk.data(), chunk.size());
    if (count == 0) {
      return bytes;
    }
    if (count > 0) {
      bytes.append(chunk.data(), count);
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

void write_bytes(const std::filesystem::path& file, std::string_view bytes) {
  const Descriptor output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!output.is_open() || !output.write(bytes)) {
    cannot_write(file, errno);
  }
}

void cannot_write(const std::filesystem::path& path, int code) {
  throw Error(Error::Kind::Resource, "cannot write '" + path.string() + "': " + system_message(code));
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::filesystem::path> split_paths(const std::string& list) {
  std::vector<std::filesystem::path> paths;
  std::istringstream stream(list);
  for (std::string path; std::getline(stream, path, ':');) {
    if (!path.empty()) {
      paths.emplace_back(path);
    }
  }
  return paths;
}

std::string system_message(int code) {
  return std::generic_category().message(code);
}

} // namespace gradplan
