#include "catalogue/folders.hpp"

#include "core/files.hpp"

#include <algorithm>
#include <sstream>

namespace gradplan::catalogue {
namespace {

namespace fs = std::filesystem;

bool path_exists(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

void append(Paths& paths, const Paths& more) {
  paths.insert(paths.end(), more.begin(), more.end());
}

Paths listed_in(const char* variable) {
  return split_paths(environment_variable(variable));
}

/// The active environment first, then each Python on the PATH, then the user's and the system's.
Paths python_prefixes() {
  Paths prefixes = listed_in("VIRTUAL_ENV");
  append(prefixes, listed_in("CONDA_PREFIX"));
  for (const fs::path& folder : listed_in("PATH")) {
    if (path_exists(folder / "python3")) {
      // pyenv's python3 is a script that picks one of its versions.
      append(prefixes,
             folder.filename() == "shims" ? entries_of(folder / ".." / "versions") : Paths{folder / ".."});
    }
  }
  append(prefixes, listed_in("PYTHONUSERBASE"));
  append(prefixes, {fs::path(environment_variable("HOME")) / ".local", "/usr/local", "/usr"});
  return prefixes;
}

/// A folder of packages, and those that its `.pth` files add for editable installs.
void add_site(const fs::path& site, Paths& sites) {
  sites.push_back(site);
  for (const fs::path& file : entries_of(site)) {
    if (file.extension() == ".pth") {
      std::istringstream lines(read_bytes(file).value_or(""));
      for (std::string line; std::getline(lines, line);) {
        sites.push_back(site / line);
      }
    }
  }
}

Paths python_sites() {
  Paths sites = listed_in("PYTHONPATH");
  for (const fs::path& prefix : python_prefixes()) {
    for (const fs::path& library : entries_of(prefix / "lib")) {
      if (library.filename().string().starts_with("python3")) {
        add_site(library / "site-packages", sites);
        add_site(library / "dist-packages", sites);
      }
    }
  }
  return sites;
}

} // namespace

Paths entries_of(const fs::path& folder) {
  Paths paths;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); !failed && entry != fs::directory_iterator();
       entry.increment(failed)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

Paths own_folders() {
  Paths folders = listed_in("GRADPLAN_PATH");
  std::error_code unknown;
  const fs::path beside = fs::read_symlink("/proc/self/exe", unknown).parent_path();
  // In a build tree, and in an install.
  for (const fs::path& examples : {beside / "rddl", beside.parent_path() / "share" / "gradplan" / "rddl"}) {
    if (path_exists(examples)) {
      folders.push_back(examples);
    }
  }
  return folders;
}

Paths package_folders() {
  Paths folders;
  for (const fs::path& site : python_sites()) {
    for (const char* problems : {"rddlrepository/archive", "rddlgym/files"}) {
      if (path_exists(site / problems)) {
        folders.push_back((site / problems).lexically_normal());
      }
    }
  }
  return folders;
}

} // namespace gradplan::catalogue
