#include "core/process.hpp"

#include <gradplan/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <memory>

namespace gradplan {
namespace {

bool is_executable(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

} // namespace

std::optional<std::filesystem::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(std::filesystem::absolute(name)) : std::nullopt;
  }
  const std::string path = environment_variable("PATH");
  for (const std::filesystem::path& folder :
       split_paths(path.empty() ? "/usr/local/bin:/usr/bin:/bin" : path)) {
    if (const std::filesystem::path file = folder / name; is_executable(file)) {
      return std::filesystem::absolute(file);
    }
  }
  return std::nullopt;
}

Process::Process(const std::vector<std::string>& arguments, const Redirection& streams, int group) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    words.push_back(const_cast<char*>(argument.c_str()));
  }
  words.push_back(nullptr);

  constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (streams.input_descriptor) {
    posix_spawn_file_actions_adddup2(&actions, *streams.input_descriptor, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams.input.c_str(), O_RDONLY, 0);
  }
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams.output.c_str(), writing, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams.errors.c_str(), writing, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setpgroup(&attributes, group);
  // SIGTERM must end it, even if the host blocks or ignores that.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGTERM);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  const int code = posix_spawn(&id_, words.front(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) {
    throw Error(Error::Kind::Resource, "cannot start '" + arguments.front() + "': " + system_message(code));
  }
  // Under an emulator, posix_spawn can return before the child is in its group.
  setpgid(id_, group);
}

Process::~Process() {
  wait();
}

int Process::wait() {
  if (!status_) {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  return *status_;
}

int run_supervised(const std::vector<std::string>& arguments, const Redirection& streams,
                   const ScratchFolder& scratch) {
  // Its input ends when this process does. The program is in its group, and SIGTERM lets a compiler remove
  // its own temporary files. The folder is an argument, and never part of the script.
  constexpr const char* kWatchdog =
      R"(trap '' TERM HUP INT; read -r _; kill -TERM 0; command -p rm -rf -- "$1")";
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(Error::Kind::Resource, "cannot start '" + arguments.front() + "': " + system_message(errno));
  }
  const Descriptor reading(ends[0]);
  const Descriptor writing(ends[1]);
  const Process watchdog({"/bin/sh", "-c", kWatchdog, "gradplan-watchdog", scratch.path()},
                         {.input_descriptor = reading.number()});
  const std::unique_ptr<const Process, void (*)(const Process*)> dismissal(
      &watchdog, [](const Process* process) { kill(process->id(), SIGKILL); });
  return Process(arguments, streams, watchdog.id()).wait();
}

} // namespace gradplan
