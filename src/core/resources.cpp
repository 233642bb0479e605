#include "core/resources.hpp"

#include "core/files.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <sstream>
#include <vector>

namespace gradplan {
namespace {

using Path = std::filesystem::path;
using Number = std::optional<std::int64_t>;

/// Words such as `max` give none.
Number number_after(const std::string& text, std::string_view label) {
  const std::size_t found = text.find(label);
  if (found == std::string::npos) {
    return std::nullopt;
  }
  const std::size_t start = std::min(text.find_first_not_of(" \t", found + label.size()), text.size());
  std::int64_t number = 0;
  const auto parsed = std::from_chars(text.data() + start, text.data() + text.size(), number);
  return parsed.ec == std::errc() ? Number(number) : std::nullopt;
}

Number read_number(const Path& file, std::string_view label = "") {
  return number_after(read_bytes(file).value_or(""), label);
}

/// The folders of our control group and of its ancestors, whose limits bind too, in both versions.
std::vector<Path> control_groups(const Path& root, const std::string& controller) {
  std::vector<Path> folders;
  std::istringstream lines(read_bytes(root / "proc/self/cgroup").value_or(""));
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    folders.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const Path& part : Path(group).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

Number core_quota(const Path& group) {
  Number quota = read_number(group / "cpu.max");
  Number period = read_number(group / "cpu.max", " ");
  if (!quota) {
    quota = read_number(group / "cpu.cfs_quota_us");
    period = read_number(group / "cpu.cfs_period_us");
  }
  // Rounded down, since threads that spin while another is throttled waste the quota.
  return quota > 0 && period > 0 ? Number(*quota / *period) : std::nullopt;
}

Number memory_headroom(const Path& group) {
  Number limit = read_number(group / "memory.max");
  Number used = read_number(group / "memory.current");
  if (!limit) {
    limit = read_number(group / "memory.limit_in_bytes");
    used = read_number(group / "memory.usage_in_bytes");
  }
  if (!limit) {
    return std::nullopt;
  }
  // Cached files and directory entries count as used, but are given up on demand. In version 1, only the
  // counters that start with `total_` include the groups below, as the usage does.
  const std::string statistics = '\n' + read_bytes(group / "memory.stat").value_or("");
  std::int64_t cached = 0;
  for (const std::string counter : {"inactive_file ", "active_file ", "slab_reclaimable "}) {
    const std::int64_t own = number_after(statistics, '\n' + counter).value_or(0);
    cached += number_after(statistics, "\ntotal_" + counter).value_or(own);
  }
  return *limit - std::max<std::int64_t>(used.value_or(0) - cached, 0);
}

Number address_space_headroom(const Path& root) {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(limit.rlim_cur) -
         1024 * read_number(root / "proc/self/status", "VmSize:").value_or(0);
}

} // namespace

int usable_cores(const Path& root) {
  cpu_set_t allowed;
  std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                           : sysconf(_SC_NPROCESSORS_ONLN);
  for (const Path& group : control_groups(root, "cpu")) {
    cores = std::min(cores, core_quota(group).value_or(cores));
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

std::size_t available_memory(const Path& root) {
  const Number kibibytes = read_number(root / "proc/meminfo", "MemAvailable:");
  std::int64_t bytes = kibibytes ? 1024 * *kibibytes : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const Path& group : control_groups(root, "memory")) {
    bytes = std::min(bytes, memory_headroom(group).value_or(bytes));
  }
  bytes = std::min(bytes, address_space_headroom(root).value_or(bytes));
  return std::max<std::int64_t>(bytes, 0);
}

std::string format_bytes(std::size_t bytes) {
  constexpr std::array units = {" KiB", " MiB", " GiB", " TiB"};
  if (bytes < 1024) {
    return std::to_string(bytes) + " bytes";
  }
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) {
    size /= 1024;
  }
  std::array<char, 32> text{};
  const auto written = std::to_chars(text.begin(), text.end(), size, std::chars_format::fixed, 1);
  return std::string(text.data(), written.ptr) + units[unit];
}

} // namespace gradplan
