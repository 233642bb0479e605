#include "runtime/cuda/toolkit.hpp"

#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <vector>

namespace gradplan::cuda {

bool load_from_toolkit(
    std::initializer_list<std::string> names,
    const std::function<void(const SharedLibrary& code, const std::string& folder)>& bind) {
  std::vector<std::string> folders = {""};
  for (const std::string& toolkit : {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
                                     environment_variable("CONDA_PREFIX"), std::string("/usr/local/cuda")}) {
    if (!toolkit.empty()) {
      folders.push_back(toolkit + "/lib64/");
      folders.push_back(toolkit + "/lib/");
    }
  }
  for (const std::string& name : names) {
    for (const std::string& folder : folders) {
      try {
        SharedLibrary code = SharedLibrary::open(folder + name);
        bind(code, folder);
        code.keep_loaded();
        return true;
      } catch (const Error&) {
        continue;
      }
    }
  }
  return false;
}

} // namespace gradplan::cuda
