#include "io/output_file.hpp"

#include "core/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace gradplan::cli {

namespace fs = std::filesystem;

void check_writable(const fs::path& file) {
  if (file.empty()) {
    return;
  }
  struct stat old{};
  const bool exists = stat(file.c_str(), &old) == 0;
  if (exists ? access(file.c_str(), W_OK) != 0 : errno != ENOENT) {
    cannot_write(file, errno);
  }
  if (S_ISDIR(old.st_mode)) {
    cannot_write(file, EISDIR);
  }
  if (exists && !S_ISREG(old.st_mode)) {
    return;
  }
  // Only a real write detects a full disk, or permissions that the file system overrules.
  std::error_code unknown;
  std::string trial = (exists ? fs::canonical(file, unknown) : file).parent_path() / ".gradplan-XXXXXX";
  const Descriptor probe(mkstemp(trial.data()));
  if (!probe.is_open() || unlink(trial.c_str()) != 0 || !probe.write("\n")) {
    cannot_write(file, errno);
  }
}

void make_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    cannot_write(folder, failure.value());
  }
}

} // namespace gradplan::cli
