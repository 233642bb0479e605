#include "core/process.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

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

Process::Process(const std::vector<std::string>& arguments, const Redirection& streams) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    words.push_back(const_cast<char*>(argument.c_str()));
  }
  words.push_back(nullptr);

  constexpr int writing = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, streams.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams.output.c_str(), writing, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams.errors.c_str(), writing, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int code = posix_spawn(&id_, words.front(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) {
    throw Error(Error::Kind::Resource, "cannot start '" + arguments.front() + "': " + system_message(code));
  }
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

} // namespace gradplan
