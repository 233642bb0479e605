#include "runtime/bundle/manifest.hpp"

#include "core/atomic_file.hpp"
#include "core/files.hpp"

#include <gradplan/error.hpp>

#include <nlohmann/json.hpp>

namespace gradplan {
namespace {

constexpr const char* kFileName = "bundle.json";
constexpr const char* kFormat = "gradplan-bundle";

} // namespace

void refuse_bundle(const std::filesystem::path& folder, const std::string& reason) {
  throw Error(Error::Kind::Input, (folder / kFileName).string() + ":1:1: " + reason);
}

Manifest Manifest::read(const std::filesystem::path& folder) {
  const std::optional<std::string> text = read_bytes(folder / kFileName);
  if (!text) {
    refuse_bundle(folder, "cannot read the file, so this folder is no bundle");
  }
  try {
    const auto json = nlohmann::json::parse(*text);
    if (json.at("format") != kFormat) {
      refuse_bundle(folder, "this is not a gradplan bundle");
    }
    if (const int version = json.at("version"); version != kVersion) {
      refuse_bundle(folder, "the bundle has format version " + std::to_string(version) +
                                ", and this release reads version " + std::to_string(kVersion));
    }
    if (const std::string release = json.at("release"); release != GRADPLAN_VERSION) {
      refuse_bundle(folder, "the bundle was made by release " + release +
                                ", and this is release " GRADPLAN_VERSION "; make it again");
    }
    Manifest manifest{json.at("domain"),
                      json.at("instance"),
                      json.at("fluents"),
                      json.at("series"),
                      json.at("precision") == "f64",
                      json.at("processor"),
                      {},
                      json.at("kernels"),
                      json.at("options")};
    if (const nlohmann::json& gpu = json.at("gpu"); !gpu.is_null()) {
      manifest.gpu = {.gpu = true,
                      .name = gpu.at("name"),
                      .processors = gpu.at("multiprocessors"),
                      .shared_bytes = gpu.at("shared_bytes"),
                      .resident_blocks = gpu.at("resident_blocks"),
                      .architecture = gpu.at("architecture")};
      if (manifest.gpu->processors < 1 || manifest.gpu->resident_blocks < 1) {
        refuse_bundle(folder, "the bundle is damaged: its GPU has no multiprocessors or no blocks");
      }
    }
    return manifest;
  } catch (const nlohmann::json::exception& error) {
    refuse_bundle(folder, std::string("the bundle is damaged: ") + error.what());
  }
}

void Manifest::write(const std::filesystem::path& folder) const {
  nlohmann::ordered_json json{{"format", kFormat},
                              {"version", kVersion},
                              {"release", GRADPLAN_VERSION},
                              {"domain", domain},
                              {"instance", instance},
                              {"fluents", fluents},
                              {"series", series},
                              {"precision", f64 ? "f64" : "f32"},
                              {"processor", processor},
                              {"gpu", nullptr},
                              {"options", options},
                              {"kernels", kernels}};
  if (gpu) {
    json["gpu"] = {{"name", gpu->name},
                   {"architecture", gpu->architecture},
                   {"multiprocessors", gpu->processors},
                   {"shared_bytes", gpu->shared_bytes},
                   {"resident_blocks", gpu->resident_blocks}};
  }
  write_atomically(folder / kFileName, json.dump(2) + '\n');
}

} // namespace gradplan
