#include "core/files.hpp"
#include "core/gpu_exit.hpp"

#include <catch2/catch.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace gradplan::testing {
namespace {

bool closes_gpu_itself(bool is_exclusive) {
  const pid_t program = fork();
  if (program == 0) {
    note_gpu(false);
    note_gpu(is_exclusive);
    close_gpus_after_exit();
    const bool has_child = waitpid(-1, nullptr, WNOHANG) == 0;
    _exit(has_child ? 1 : 0);
  }
  int status = 1;
  return waitpid(program, &status, 0) == program && status == 0;
}

} // namespace

TEST_CASE("A program that has an exclusive GPU closes it before it ends", "[core]") {
  CHECK(closes_gpu_itself(true));
}

TEST_CASE("A file that is slow to close is held until the process has ended, and no other is", "[core]") {
  const ScratchFolder folder;
  const std::filesystem::path device = std::filesystem::canonical(folder.path()) / "device0";
  REQUIRE(mkfifo(device.c_str(), S_IRWXU) == 0);
  const Descriptor reader(open(device.c_str(), O_RDONLY | O_NONBLOCK));
  std::array<int, 2> output{};
  REQUIRE(pipe(output.data()) == 0);
  const Descriptor from_program(output[0]);
  const bool had_zombie = has_left_zombie();
  REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  const pid_t program = fork();
  if (program == 0) {
    setpgid(0, 0);
    const int held = open(device.c_str(), O_WRONLY);
    close_after_exit((device.parent_path() / "device").native());
    close(held);
    close(output[1]);
    pause();
    _exit(0);
  }
  REQUIRE(program > 0);
  close(output[1]);
  const auto hangs_up = [](const Descriptor& end, int milliseconds) {
    pollfd event{end.number(), 0, 0};
    return poll(&event, 1, milliseconds) == 1;
  };
  constexpr int kAmpleMilliseconds = 60'000;
  CHECK(hangs_up(from_program, kAmpleMilliseconds));
  CHECK_FALSE(hangs_up(reader, 0));
  kill(program, SIGKILL);
  waitpid(program, nullptr, 0);
  CHECK(hangs_up(reader, kAmpleMilliseconds));

  siginfo_t orphan{};
  REQUIRE(waitid(P_PGID, program, &orphan, WEXITED | WNOWAIT) == 0);
  CHECK(has_left_zombie());
  CHECK(closes_gpu_itself(false));
  waitpid(orphan.si_pid, nullptr, 0);
  CHECK(has_left_zombie() == had_zombie);
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

} // namespace gradplan::testing
