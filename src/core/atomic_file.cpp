#include "core/atomic_file.hpp"

#include "core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <random>
#include <tuple>

namespace gradplan {
namespace {

namespace fs = std::filesystem;

/// Where the process's descriptors appear as links.
constexpr const char* kDescriptors = "/proc/self/fd/";

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

std::optional<int> own_descriptor(const fs::path& file) {
  std::error_code absent;
  const std::string name = file.filename();
  int number = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), number);
  const bool is_number = failure == std::errc() && end == name.data() + name.size();
  return is_number && fs::equivalent(folder_of(file), kDescriptors, absent) ? std::optional(number)
                                                                            : std::nullopt;
}

/// The end of a chain of links, which need not exist. A loop is left for `stat` to report.
fs::path follow_links(fs::path file) {
  constexpr int kMostLinks = 64;
  for (int links = 0; links < kMostLinks && !own_descriptor(file); ++links) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(file, no_link);
    if (no_link) {
      break;
    }
    file = folder_of(file) / target;
  }
  return file;
}

/// The new contents, beside the file that they will replace. Where the file system allows, they have no
/// name until they are whole, so that a killed process leaves nothing behind.
class TemporaryFile {
public:
  TemporaryFile(const fs::path& folder, mode_t mode)
      : path_(folder / (".gradplan-" + std::to_string(std::random_device()()))),
        file_(access(kDescriptors, F_OK) == 0 ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                                              : -1) {
    if (!file_.is_open()) {
      file_ = Descriptor(open(path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
      named_ = file_.is_open();
    }
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    const int reason = errno;
    if (named_) {
      unlink(path_.c_str());
    }
    errno = reason;
  }

  [[nodiscard]] const Descriptor& file() const { return file_; }

  bool publish(const fs::path& target) {
    const std::string link = kDescriptors + std::to_string(file_.number());
    named_ = named_ || linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) == 0;
    return named_ && rename(path_.c_str(), target.c_str()) == 0;
  }

private:
  fs::path path_;
  Descriptor file_;
  bool named_ = false;
};

/// Some file systems have nothing to flush, and say so with an error.
bool flush(const Descriptor& file) {
  return fsync(file.number()) == 0 || errno == EINVAL || errno == ENOTSUP;
}

bool replace(const fs::path& file, std::string_view bytes, const struct stat* old) {
  TemporaryFile temporary(folder_of(file), old != nullptr ? 0600 : 0666);
  if (!temporary.file().is_open()) {
    return false;
  }
  if (old != nullptr) {
    // Only root may give a file away, and not every file system has permissions.
    if (fchown(temporary.file().number(), old->st_uid, old->st_gid) != 0) {
      std::ignore = fchown(temporary.file().number(), -1, old->st_gid);
    }
    fchmod(temporary.file().number(), old->st_mode & 0777);
  }
  if (!temporary.file().write(bytes) || !flush(temporary.file()) || !temporary.publish(file)) {
    return false;
  }
  flush(Descriptor(open(folder_of(file).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
  return true;
}

/// False, with `errno` set, on failure.
bool write_to(const fs::path& file, std::string_view bytes) {
  if (const std::optional<int> number = own_descriptor(file)) {
    // Opening it again would write from another offset than the process's other output.
    const Descriptor copy(fcntl(*number, F_DUPFD_CLOEXEC, 0));
    return copy.is_open() && copy.write(bytes);
  }
  struct stat old{};
  if (stat(file.c_str(), &old) != 0) {
    return errno == ENOENT && !file.empty() && replace(file, bytes, nullptr);
  }
  if (S_ISREG(old.st_mode)) {
    return faccessat(AT_FDCWD, file.c_str(), W_OK, AT_EACCESS) == 0 && replace(file, bytes, &old);
  }
  const Descriptor stream(open(file.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  return stream.is_open() && stream.write(bytes);
}

} // namespace

bool is_replaceable(const fs::path& file) {
  const fs::path target = follow_links(file);
  struct stat old{};
  return !own_descriptor(target) && (stat(target.c_str(), &old) != 0 || S_ISREG(old.st_mode));
}

void write_atomically(const fs::path& file, std::string_view bytes) {
  if (!write_to(follow_links(file), bytes)) {
    cannot_write(file, errno);
  }
}

} // namespace gradplan
