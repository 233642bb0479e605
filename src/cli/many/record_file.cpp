#include "many/record_file.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace gradplan::cli {

RecordFile::RecordFile(const std::string& name)
    : name_(name.empty() ? "a temporary file" : "'" + name + "'"),
      file_(name.empty() ? std::tmpfile() : std::fopen(name.c_str(), "a+be"), std::fclose) {
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) {
    fail("open");
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(Error::Kind::Usage,
                "results are read back from " + name_ + ", so it must be an ordinary file");
  }
  // Some file systems have no locks, which is no reason to stop.
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(Error::Kind::Resource, "another run is writing " + name_);
  }
}

FileRange RecordFile::append(std::string_view text) {
  if (fseeko(file_.get(), 0, SEEK_END) != 0) {
    fail("write");
  }
  const FileRange range{ftello(file_.get()), text.size()};
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() || std::fflush(file_.get()) != 0) {
    fail("write");
  }
  return range;
}

std::string RecordFile::read(const FileRange& range) const {
  std::string text(range.size, '\0');
  if (fseeko(file_.get(), range.offset, SEEK_SET) != 0 ||
      std::fread(text.data(), 1, text.size(), file_.get()) != text.size()) {
    fail("read");
  }
  return text;
}

void RecordFile::truncate(std::int64_t size) {
  if (ftruncate(fileno(file_.get()), size) != 0) {
    fail("write");
  }
}

void RecordFile::fail(const char* action) const {
  const std::string reason = system_message(errno);
  throw Error(Error::Kind::Resource, std::string("cannot ") + action + " " + name_ + ": " + reason);
}

} // namespace gradplan::cli
