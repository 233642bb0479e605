#include "core/atomic_file.hpp"

#include "core/files.hpp"
#include "support/models.hpp"

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace gradplan::testing {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

std::string failure(const fs::path& file, const std::string& bytes = "new") {
  return error_from([&] { write_atomically(file, bytes); }, Error::Kind::Resource);
}

/// The wait status of a child process whose exit status is 0 if `work` returns true.
template <class Work> int in_child(const Work& work) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

struct OldFile {
  OldFile() { write_bytes(file, "old"); }

  [[nodiscard]] long entries() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  /// Only half of the new contents fit, and the attempt to write more raises a signal.
  [[nodiscard]] int save_too_much(void (*on_signal)(int)) const {
    return in_child([&] {
      const rlimit limit{5000, 5000};
      setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, on_signal);
      return failure(file, std::string(10'000, 'x')).starts_with("cannot write '" + file.string());
    });
  }

  ScratchFolder folder;
  fs::path file = folder.path() / "it's \"saved\"";
};

} // namespace

TEST_CASE_METHOD(OldFile, "A kill in the middle of a save leaves the old file", "[faults]") {
  const int status = save_too_much([](int) { raise(SIGKILL); });
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  CHECK(read_bytes(file) == "old");
  const bool has_nameless_files =
      Descriptor(open(folder.path().c_str(), O_TMPFILE | O_WRONLY, 0600)).is_open();
  CHECK(entries() == (has_nameless_files ? 1 : 2));
}

TEST_CASE_METHOD(OldFile, "A save that fails says why, and leaves the old file and nothing else",
                 "[faults]") {
  CHECK(save_too_much(SIG_IGN) == 0);
  CHECK_THAT(failure("/dev/full"), Contains("No space left"));
  CHECK_THAT(failure(folder.path()), Contains("Is a directory"));
  CHECK_THAT(failure(folder.path() / "absent/file"), Contains("No such file"));
  CHECK_THAT(failure(file / "file"), Contains("Not a directory"));
  CHECK_THAT(failure(""), Contains("No such file"));
  CHECK(read_bytes(file) == "old");
  CHECK(entries() == 1);
}

TEST_CASE_METHOD(OldFile, "A write-protected file is not replaced", "[faults]") {
  fs::permissions(folder.path(), fs::perms::all);
  fs::permissions(file, fs::perms(0444));
  CHECK(in_child([&] {
          constexpr uid_t kNobody = 65534;
          return (geteuid() != 0 || setuid(kNobody) == 0) && failure(file).ends_with("Permission denied");
        }) == 0);
  CHECK(read_bytes(file) == "old");
}

TEST_CASE_METHOD(OldFile, "A save follows links, keeps permissions and respects the umask", "[system]") {
  const fs::path link = folder.path() / "link";
  fs::permissions(file, fs::perms(0640));
  fs::create_symlink(file.filename(), link);
  write_atomically(link, "new");
  CHECK(fs::is_symlink(link));
  CHECK(read_bytes(file) == "new");
  CHECK(fs::status(file).permissions() == fs::perms(0640));

  fs::remove(file);
  const mode_t mask = umask(002);
  write_atomically(link, "newer");
  umask(mask);
  CHECK(read_bytes(file) == "newer");
  CHECK(fs::status(file).permissions() == fs::perms(0664));
  CHECK(entries() == 2);

  fs::remove(file);
  fs::create_symlink(link, file);
  CHECK_THAT(failure(link), Contains("symbolic links"));
  write_atomically(folder.path() / std::string(255, 'n'), "the longest name");
}

TEST_CASE_METHOD(OldFile, "A pipe or an open descriptor is written to, not replaced", "[system]") {
  const fs::path pipe = folder.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const Descriptor reader(open(pipe.c_str(), O_RDONLY | O_NONBLOCK));
  write_atomically(pipe, "new");
  std::string received(8, ' ');
  received.resize(read(reader.number(), received.data(), received.size()));
  CHECK(received == "new");
  CHECK(fs::is_fifo(pipe));

  CHECK(in_child([&] {
          const Descriptor output(dup2(open(file.c_str(), O_WRONLY | O_TRUNC), STDOUT_FILENO));
          return output.write("before, ") && failure("/dev/stdout") == "(no error)" &&
                 output.write(", after");
        }) == 0);
  CHECK(read_bytes(file) == "before, new, after");
}

} // namespace gradplan::testing
