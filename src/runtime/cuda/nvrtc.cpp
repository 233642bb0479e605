#include "runtime/cuda/nvrtc.hpp"

#include "runtime/cuda/toolkit.hpp"

#include <gradplan/error.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <vector>

namespace gradplan::cuda {

struct OpaqueProgram;

/// The entry points of one version of the library. Each returns 0 on success.
struct Nvrtc {
  using Program = OpaqueProgram*;

  std::filesystem::path file;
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

/// Older cards have neither cooperative launches nor atomic sums in f64.
constexpr int oldest_architecture = 60;
constexpr std::array options = {"-std=c++17",        "--ftz=true", "--prec-div=false",
                                "--prec-sqrt=false", "-lineinfo",  "-default-device"};
constexpr std::size_t longest_log = 4000;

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

Nvrtc bind_nvrtc(const SharedLibrary& code) {
  Nvrtc nvrtc{};
  nvrtc.file = code.path();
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
  return nvrtc;
}

bool supports(const Nvrtc& nvrtc, int architecture) {
  int count = 0;
  check(nvrtc, nvrtc.architecture_count(&count));
  std::vector<int> architectures(count);
  check(nvrtc, nvrtc.architectures(architectures.data()));
  return std::ranges::find(architectures, architecture) != architectures.end();
}

Nvrtc choose(const Target& target) {
  const std::string cannot_compile = " cannot compile for sm_" + std::to_string(target.architecture);
  if (target.architecture > 0 && target.architecture < oldest_architecture) {
    throw Error(Error::Kind::Resource, "gradplan" + cannot_compile + ": it needs a card of sm_" +
                                           std::to_string(oldest_architecture) + " or later");
  }
  Nvrtc nvrtc{};
  const auto bind = [&](const SharedLibrary& code) {
    nvrtc = bind_nvrtc(code);
    if (target.architecture > 0 && !supports(nvrtc, target.architecture)) {
      throw Error(Error::Kind::Resource, "NVRTC " + version_text(nvrtc) + cannot_compile);
    }
    // NVRTC opens this by its bare name, which off the search path finds it only if already loaded.
    const auto builtins = nvrtc.file.parent_path() / ("libnvrtc-builtins.so." + version_text(nvrtc));
    if (std::error_code unknown; exists(builtins, unknown)) {
      SharedLibrary::open(builtins).keep_loaded();
    }
  };
  open_for_target("NVRTC", "libnvrtc.so", target, bind).keep_loaded();
  return nvrtc;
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
    : nvrtc_(std::make_shared<Nvrtc>(choose({architecture, driver_version}))), architecture_(architecture) {}

std::string Compiler::description() const {
  return "version " + version_text(*nvrtc_) + ", " + nvrtc_->file.string();
}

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
  static const std::string why = cuda::why_not_installed("NVRTC", "libnvrtc.so");
  return why;
}

std::string compile_for_gpu(const std::string& source, int architecture) {
  return cuda::Compiler(architecture, std::numeric_limits<int>::max()).compile(source);
}

} // namespace gradplan
