#include "runtime/cuda/nvrtc.hpp"

#include "runtime/cuda/toolkit.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace gradplan::cuda {

struct OpaqueProgram;

/// The entry points of one version of the library. Each returns 0 on success.
struct Nvrtc {
  using Program = OpaqueProgram*;

  int (*version)(int* major, int* minor);
  const char* (*error_string)(int result);
  int (*architecture_count)(int* count);
  int (*architectures)(int* architectures);
  int (*create)(Program*, const char* source, const char* name, int header_count, const char* const* headers,
                const char* const* header_names);
  int (*destroy)(Program*);
  int (*compile)(Program, int option_count, const char* const* options);
  int (*log_size)(Program, std::size_t* bytes);
  int (*log)(Program, char* text);
  int (*cubin_size)(Program, std::size_t* bytes);
  int (*cubin)(Program, char* image);
};

namespace {

constexpr std::array major_versions = {13, 12};
constexpr std::array options = {"-std=c++17",        "--ftz=true", "--prec-div=false",
                                "--prec-sqrt=false", "-lineinfo",  "-default-device"};
constexpr std::size_t longest_log = 4000;
constexpr const char* not_installed =
    "NVRTC (libnvrtc.so.13 or .12) was not found: install the CUDA toolkit, or set CUDA_HOME to it";

void check(const Nvrtc& nvrtc, int result) {
  if (result != 0) {
    throw Error(Error::Kind::Resource, std::string("NVRTC failed: ") + nvrtc.error_string(result));
  }
}

std::string version_text(const Nvrtc& nvrtc) {
  int major = 0;
  int minor = 0;
  check(nvrtc, nvrtc.version(&major, &minor));
  return std::to_string(major) + "." + std::to_string(minor);
}

std::optional<Nvrtc> load_nvrtc(int major) {
  Nvrtc nvrtc{};
  const auto bind = [&](const SharedLibrary& code, const std::string& folder) {
    code.bind(nvrtc.version, "nvrtcVersion");
    code.bind(nvrtc.error_string, "nvrtcGetErrorString");
    code.bind(nvrtc.architecture_count, "nvrtcGetNumSupportedArchs");
    code.bind(nvrtc.architectures, "nvrtcGetSupportedArchs");
    code.bind(nvrtc.create, "nvrtcCreateProgram");
    code.bind(nvrtc.destroy, "nvrtcDestroyProgram");
    code.bind(nvrtc.compile, "nvrtcCompileProgram");
    code.bind(nvrtc.log_size, "nvrtcGetProgramLogSize");
    code.bind(nvrtc.log, "nvrtcGetProgramLog");
    code.bind(nvrtc.cubin_size, "nvrtcGetCUBINSize");
    code.bind(nvrtc.cubin, "nvrtcGetCUBIN");
    if (!folder.empty()) {
      // NVRTC opens this by its bare name, which off the search path finds it only if already loaded.
      SharedLibrary::open(folder + "libnvrtc-builtins.so." + version_text(nvrtc)).keep_loaded();
    }
  };
  const bool found = load_from_toolkit({"libnvrtc.so." + std::to_string(major)}, bind);
  return found ? std::optional(nvrtc) : std::nullopt;
}

/// Loaded once, as libraries belong to the whole process. Null if this version is not installed.
const Nvrtc* installed(int major) {
  static std::mutex mutex;
  static std::map<int, std::optional<Nvrtc>> versions;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = versions.try_emplace(major);
  if (is_new) {
    entry->second = load_nvrtc(major);
  }
  return entry->second ? &*entry->second : nullptr;
}

bool supports(const Nvrtc& nvrtc, int architecture) {
  int count = 0;
  check(nvrtc, nvrtc.architecture_count(&count));
  std::vector<int> architectures(count);
  check(nvrtc, nvrtc.architectures(architectures.data()));
  return std::ranges::find(architectures, architecture) != architectures.end();
}

const Nvrtc& choose(int architecture, int driver_version) {
  std::string why = not_installed;
  for (const int major : major_versions) {
    const Nvrtc* nvrtc = installed(major);
    if (nvrtc == nullptr) {
      continue;
    }
    why = "NVRTC " + version_text(*nvrtc);
    if (major > driver_version / 1000) {
      why +=
          " is too new for the NVIDIA driver, which supports CUDA " + std::to_string(driver_version / 1000);
    } else if (!supports(*nvrtc, architecture)) {
      why += " cannot compile for sm_" + std::to_string(architecture);
    } else {
      return *nvrtc;
    }
  }
  throw Error(Error::Kind::Resource, why);
}

std::string read_log(const Nvrtc& nvrtc, Nvrtc::Program program) {
  std::size_t bytes = 0;
  check(nvrtc, nvrtc.log_size(program, &bytes));
  std::string log(bytes + 1, '\0');
  check(nvrtc, nvrtc.log(program, log.data()));
  log.resize(std::min(log.find('\0'), longest_log));
  return log;
}

} // namespace

Compiler::Compiler(int architecture, int driver_version)
    : nvrtc_(&choose(architecture, driver_version)), architecture_(architecture) {}

std::string Compiler::identity() const {
  std::string identity = "NVRTC " + version_text(*nvrtc_) + " sm_" + std::to_string(architecture_);
  for (const char* option : options) {
    identity.append(" ").append(option);
  }
  return identity;
}

std::string Compiler::compile(const std::string& source) const {
  const Nvrtc& nvrtc = *nvrtc_;
  Nvrtc::Program program = nullptr;
  check(nvrtc, nvrtc.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Nvrtc::Program, int (*)(Nvrtc::Program*)> owner(&program, nvrtc.destroy);

  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture_);
  std::vector<const char*> words(options.begin(), options.end());
  words.push_back(target.c_str());
  if (const int result = nvrtc.compile(program, static_cast<int>(words.size()), words.data()); result != 0) {
    throw Error(Error::Kind::Resource, std::string("NVRTC did not compile a kernel (") +
                                           nvrtc.error_string(result) + ")\n" + read_log(nvrtc, program));
  }
  std::size_t bytes = 0;
  check(nvrtc, nvrtc.cubin_size(program, &bytes));
  std::string image(bytes, '\0');
  check(nvrtc, nvrtc.cubin(program, image.data()));
  return image;
}

} // namespace gradplan::cuda

namespace gradplan {

std::string why_no_nvrtc() {
  return std::ranges::any_of(cuda::major_versions, cuda::installed) ? "" : cuda::not_installed;
}

std::string nvrtc_version() {
  for (const int major : cuda::major_versions) {
    if (const cuda::Nvrtc* nvrtc = cuda::installed(major)) {
      return cuda::version_text(*nvrtc);
    }
  }
  throw Error(Error::Kind::Resource, cuda::not_installed);
}

std::string compile_cuda(const std::string& source, int architecture) {
  return cuda::Compiler(architecture, std::numeric_limits<int>::max()).compile(source);
}

} // namespace gradplan
