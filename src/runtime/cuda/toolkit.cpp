#include "runtime/cuda/toolkit.hpp"

#include "core/files.hpp"

namespace gradplan::cuda {

std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders = {""};
  for (const std::string& toolkit : {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"),
                                     environment_variable("CONDA_PREFIX"), std::string("/usr/local/cuda")}) {
    if (!toolkit.empty()) {
      folders.push_back(toolkit + "/lib64/");
      folders.push_back(toolkit + "/lib/");
    }
  }
  return folders;
}

} // namespace gradplan::cuda
