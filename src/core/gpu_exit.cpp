#include "core/gpu_exit.hpp"

#include "core/files.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

namespace gradplan {
namespace {

constexpr const char* kChildName = "gradplan-close";

std::atomic<bool> has_gpu = false;
std::atomic<bool> has_exclusive_gpu = false;

} // namespace

void note_gpu(bool is_exclusive) {
  (is_exclusive ? has_exclusive_gpu : has_gpu) = true;
}

void close_gpus_after_exit() {
  if (has_gpu && !has_exclusive_gpu && !has_left_zombie()) {
    close_after_exit("/dev/nvidia");
  }
}

void close_after_exit(std::string_view prefix) {
  // The child must not hold the caller's pipes and locks.
  std::vector<int> others;
  std::error_code failed;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", failed)) {
    if (std::error_code closed; !std::filesystem::read_symlink(entry, closed).native().starts_with(prefix)) {
      others.push_back(std::stoi(entry.path().filename()));
    }
  }
  const pid_t parent = getpid();
  if (!failed && fork() == 0) {
    prctl(PR_SET_NAME, kChildName);
    for (const int descriptor : others) {
      close(descriptor);
    }
    while (getppid() == parent) {
      usleep(2000);
    }
    _exit(0);
  }
}

bool has_left_zombie() {
  const std::string mark = std::string("(") + kChildName + ") Z";
  std::error_code failed;
  for (std::filesystem::directory_iterator process("/proc", failed), end; !failed && process != end;
       process.increment(failed)) {
    if (read_bytes(process->path() / "stat").value_or("").find(mark) != std::string::npos) {
      return true;
    }
  }
  return false;
}

} // namespace gradplan
