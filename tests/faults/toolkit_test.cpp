#include "cli/program.hpp"
#include "support/environment.hpp"
#include "support/stand_ins.hpp"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

// Which copies of CUDA's libraries are taken, with stand-ins for them and for the driver.
namespace gradplan::testing {
namespace {

std::string idle_functions(std::initializer_list<const char*> names) {
  std::string source;
  for (const char* name : names) {
    source += std::string("int ") + name + "() { return 0; }\n";
  }
  return source;
}

/// The stand-in cards and NVRTCs have architectures that no real NVRTC knows, so one that is installed is
/// never taken.
struct Installation {
  void add_driver(int version, int architecture) const {
    build_library(library_path / "libcuda.so.1",
                  "int version = " + std::to_string(version) + ", card = " + std::to_string(architecture) +
                      R"(;
        int cuDriverGetVersion(int* out) { *out = version; return 0; }
        int cuDeviceGetCount(int* out) { *out = 1; return 0; }
        int cuDeviceGetAttribute(int* out, int which) { *out = which == 75 ? card / 10 : card % 10; return 0; })" +
                      idle_functions({"cuInit",
                                      "cuGetErrorName",
                                      "cuGetErrorString",
                                      "cuDeviceGet",
                                      "cuDeviceGetName",
                                      "cuDeviceGetUuid",
                                      "cuDevicePrimaryCtxRetain",
                                      "cuCtxPushCurrent_v2",
                                      "cuCtxPopCurrent_v2",
                                      "cuStreamCreate",
                                      "cuStreamDestroy_v2",
                                      "cuStreamSynchronize",
                                      "cuMemGetInfo_v2",
                                      "cuMemAlloc_v2",
                                      "cuMemFree_v2",
                                      "cuMemsetD8Async",
                                      "cuMemcpyHtoDAsync_v2",
                                      "cuMemcpyDtoHAsync_v2",
                                      "cuModuleLoadData",
                                      "cuModuleUnload",
                                      "cuModuleGetFunction",
                                      "cuFuncGetAttribute",
                                      "cuFuncSetAttribute",
                                      "cuOccupancyMaxActiveBlocksPerMultiprocessor",
                                      "cuLaunchKernel",
                                      "cuLaunchCooperativeKernel"}));
  }

  /// Returns what `devices` says of it.
  static std::string add_nvrtc(const std::filesystem::path& place, int major, int minor, int architecture) {
    const std::filesystem::path file = place / ("libnvrtc.so." + std::to_string(major));
    build_library(file,
                  "int major = " + std::to_string(major) + ", minor = " + std::to_string(minor) +
                      ", card = " + std::to_string(architecture) + R"(;
        int nvrtcVersion(int* a, int* b) { *a = major; *b = minor; return 0; }
        int nvrtcGetNumSupportedArchs(int* out) { *out = 1; return 0; }
        int nvrtcGetSupportedArchs(int* out) { *out = card; return 0; })" +
                      idle_functions({"nvrtcGetErrorString", "nvrtcCreateProgram", "nvrtcDestroyProgram",
                                      "nvrtcCompileProgram", "nvrtcGetProgramLogSize", "nvrtcGetProgramLog",
                                      "nvrtcGetCUBINSize", "nvrtcGetCUBIN"}));
    return "version " + std::to_string(major) + '.' + std::to_string(minor) + ", " + file.string();
  }

  [[nodiscard]] std::string add_cublas(int major) const {
    const std::filesystem::path file = library_path / ("libcublas.so." + std::to_string(major));
    build_library(file, idle_functions({"cublasCreate_v2", "cublasDestroy_v2", "cublasSetStream_v2",
                                        "cublasSetWorkspace_v2", "cublasGetStatusString",
                                        "cublasGemmStridedBatchedEx"}));
    return "loads, " + file.string();
  }

  /// What `devices` says of a component, marked if it cannot be used.
  static std::string found(const std::string& name) {
    const nlohmann::json document = run({"devices", "--json"}).document();
    for (const nlohmann::json& component : document["components"]) {
      if (component["name"] == name) {
        return (component["usable"] ? "" : "unusable: ") + component["detail"].get<std::string>();
      }
    }
    return "";
  }

  ScratchFolder folder;
  std::filesystem::path root = folder.path() / "[a] {folder}*";
  std::filesystem::path library_path = root / "system";
  ScopedVariable libraries{"LD_LIBRARY_PATH", library_path};
  ScopedVariable home{"CUDA_HOME", std::nullopt};
  ScopedVariable path{"CUDA_PATH", std::nullopt};
};

} // namespace

TEST_CASE_METHOD(Installation, "CUDA_HOME overrides the library path, if its NVRTC suits", "[faults][cuda]") {
  add_driver(13000, 99);
  const std::string on_path = add_nvrtc(library_path, 13, 0, 99);
  CHECK(found("nvrtc") == on_path);
  const ScopedVariable chosen("CUDA_HOME", root / "toolkit");
  const int major = GENERATE(12, 13);
  const std::string named = add_nvrtc(root / "toolkit/lib64", major, 7, 99);
  CHECK(found("nvrtc") == named);
  add_nvrtc(root / "toolkit/lib64", major, 7, 98);
  CHECK(found("nvrtc") == on_path);
}

TEST_CASE_METHOD(Installation, "pip's NVRTC is found, behind one that does not know the card",
                 "[faults][cuda]") {
  const auto [variable, place] = GENERATE(
      table<const char*, const char*>({{"VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"},
                                       {"CONDA_PREFIX", "lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib"},
                                       {"HOME", ".local/lib/python3.11/site-packages/nvidia/cu12/lib"},
                                       {"PYTHONPATH", "nvidia/cuda_nvrtc/lib"}}));
  CAPTURE(variable);
  add_driver(12080, 99);
  add_nvrtc(library_path, 12, 0, 98);
  CHECK_THAT(found("gpu"),
             Catch::StartsWith("unusable") && Catch::Contains("NVRTC 12.0 cannot compile for sm_99"));
  const ScopedVariable python(variable, root / "python");
  const std::string wheel = add_nvrtc(root / "python" / place, 12, 8, 99);
  CHECK(found("nvrtc") == wheel);
}

TEST_CASE_METHOD(Installation, "CUDA 13's libraries are not taken for an older driver or card",
                 "[faults][cuda]") {
  const auto [driver, card, major] =
      GENERATE(table<int, int, int>({{13000, 99, 13}, {12040, 99, 12}, {13000, 69, 12}}));
  CAPTURE(driver, card);
  add_driver(driver, card);
  const std::map<int, std::string> nvrtcs{{12, add_nvrtc(library_path, 12, 4, card)},
                                          {13, add_nvrtc(library_path, 13, 0, card)}};
  const std::map<int, std::string> cublases{{12, add_cublas(12)}, {13, add_cublas(13)}};
  CHECK(found("nvrtc") == nvrtcs.at(major));
  CHECK(found("cublas") == cublases.at(major));
}

TEST_CASE_METHOD(Installation, "A card or a driver that is too old is not reported usable",
                 "[faults][cuda]") {
  add_driver(12040, 52);
  add_nvrtc(library_path, 12, 4, 52);
  CHECK_THAT(found("gpu"), Catch::StartsWith("unusable") && Catch::Contains("sm_60 or later"));
  add_driver(11080, 99);
  std::ignore = add_cublas(13);
  CHECK_THAT(found("nvrtc"),
             Catch::StartsWith("unusable") && Catch::Contains("too new for the NVIDIA driver"));
  CHECK_THAT(found("cublas"),
             Catch::StartsWith("unusable") && Catch::Contains("too new for the NVIDIA driver"));
}

} // namespace gradplan::testing
