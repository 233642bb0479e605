#include "runtime/cuda/toolkit.hpp"

#include "core/files.hpp"
#include "core/installed.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <optional>

namespace gradplan::cuda {
namespace {

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

constexpr std::array kMajorVersions = {13, 12};
/// CUDA 13 dropped the cards before Turing.
constexpr int kOldestCardOfCuda13 = 75;

Paths toolkit_folders(const Path& root) {
  Paths folders;
  add_matches(folders, root, "{lib64,lib,targets/*/lib}");
  return folders;
}

/// A toolkit that the user names wins in any version. Among the other places, the order of `files` decides.
Paths candidates(const std::vector<std::string>& files) {
  // The empty folder is the system's library path.
  Paths usual = toolkit_folders(environment_variable("CONDA_PREFIX"));
  usual.insert(usual.begin(), Path());
  add_wheel_matches(usual, "nvidia/*/lib");
  add_matches(usual, "/usr/local", "{cuda,cuda-*}/{lib64,lib}");
  Paths paths;
  for (const Paths& folders : {toolkit_folders(environment_variable("CUDA_HOME")),
                               toolkit_folders(environment_variable("CUDA_PATH")), usual}) {
    for (const std::string& file : files) {
      for (const Path& folder : folders) {
        if (std::error_code unknown; folder.empty() || exists(folder / file, unknown)) {
          paths.push_back(folder / file);
        }
      }
    }
  }
  return paths;
}

/// `refusal` gets the first reason why a library that is there is of no use.
std::optional<SharedLibrary> open_first(const std::vector<std::string>& files, const Bind& bind,
                                        std::string& refusal) {
  for (const Path& path : candidates(files)) {
    bool is_there = path.has_parent_path();
    try {
      SharedLibrary code = SharedLibrary::open(path);
      is_there = true;
      bind(code);
      return code;
    } catch (const Error& error) {
      refusal = refusal.empty() && is_there ? error.what() : refusal;
    }
  }
  return std::nullopt;
}

std::string why_unsuited(int major, const Target& target) {
  if (major > target.driver_version / 1000) {
    return " is too new for the NVIDIA driver, which supports CUDA " +
           std::to_string(target.driver_version / 1000);
  }
  if (major >= 13 && target.architecture > 0 && target.architecture < kOldestCardOfCuda13) {
    return " does not support sm_" + std::to_string(target.architecture) + ", which needs version 12";
  }
  return "";
}

Error not_loaded(const std::string& title, const std::string& files, const std::string& refusal) {
  return {Error::Kind::Resource,
          refusal.empty()
              ? title + " (" + files + ") was not found: install it, or set CUDA_HOME to its toolkit"
              : refusal};
}

} // namespace

SharedLibrary open_from_toolkit(const std::string& title, const std::string& file, const Bind& bind) {
  std::string refusal;
  if (std::optional<SharedLibrary> code = open_first({file}, bind, refusal)) {
    return std::move(*code);
  }
  throw not_loaded(title, file, refusal);
}

SharedLibrary open_for_target(const std::string& title, const std::string& stem, const Target& target,
                              const Bind& bind) {
  const auto file_of = [&](int major) { return stem + '.' + std::to_string(major); };
  std::vector<std::string> files;
  for (const int major : kMajorVersions) {
    if (why_unsuited(major, target).empty()) {
      files.push_back(file_of(major));
    }
  }
  std::string refusal;
  if (std::optional<SharedLibrary> code = open_first(files, bind, refusal)) {
    return std::move(*code);
  }
  for (const int major : kMajorVersions) {
    const std::string why = why_unsuited(major, target);
    std::string ignored;
    if (refusal.empty() && !why.empty() &&
        open_first({file_of(major)}, [](const SharedLibrary&) {}, ignored)) {
      refusal = title + ' ' + std::to_string(major) + why;
    }
  }
  throw not_loaded(title, stem + ".13 or .12", refusal);
}

std::string why_not_installed(const std::string& title, const std::string& stem) {
  // A file in a folder is not opened: while loaded, it would hide the system's of the same name.
  for (const int major : kMajorVersions) {
    if (std::ranges::any_of(candidates({stem + '.' + std::to_string(major)}), &Path::has_parent_path)) {
      return "";
    }
  }
  try {
    open_for_target(title, stem, {}, [](const SharedLibrary&) {}).keep_loaded();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

} // namespace gradplan::cuda
