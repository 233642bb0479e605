#include "core/installed.hpp"

#include "core/files.hpp"
#include "core/process.hpp"

#include <dlfcn.h>
#include <glob.h>

namespace gradplan {

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

void add_matches(Paths& paths, const Path& root, const std::string& pattern) {
  if (root.empty()) {
    return;
  }
  std::string escaped;
  for (const char letter : root.string()) {
    escaped.append(std::string_view("*?[]{},\\").find(letter) == std::string_view::npos ? "" : "\\") +=
        letter;
  }
  glob_t found{};
  if (glob((escaped + '/' + pattern).c_str(), GLOB_BRACE, nullptr, &found) == 0) {
    paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
}

void add_wheel_matches(Paths& paths, const std::string& pattern) {
  const auto prefix_of = [](const Path& program) { return program.parent_path().parent_path(); };
  // As a Python module, gradplan lies beside the other packages of its environment, which need not be active.
  if (Dl_info own{}; dladdr(reinterpret_cast<const void*>(&add_matches), &own) != 0 &&
                     Path(own.dli_fname).filename().string().starts_with("_core.")) {
    add_matches(paths, prefix_of(own.dli_fname), pattern);
  }
  for (const Path& packages : split_paths(environment_variable("PYTHONPATH"))) {
    add_matches(paths, packages, pattern);
  }
  std::error_code unknown;
  const std::string home = environment_variable("HOME");
  for (const Path& prefix :
       Paths{environment_variable("VIRTUAL_ENV"), environment_variable("CONDA_PREFIX"),
             prefix_of(std::filesystem::read_symlink("/proc/self/exe", unknown)),
             prefix_of(find_program("python3").value_or("")), environment_variable("PYTHONUSERBASE"),
             home.empty() ? "" : home + "/.local", "/usr/local"}) {
    add_matches(paths, prefix, "{lib,lib64}/python3*/{site,dist}-packages/" + pattern);
  }
}

} // namespace gradplan
