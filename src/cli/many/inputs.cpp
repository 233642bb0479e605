#include "many/inputs.hpp"

#include "report/version.hpp"

#include <gradplan/error.hpp>

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

namespace gradplan::cli {
namespace {

namespace fs = std::filesystem;

/// These are left out of a key: they change no result, or the key has the contents of their file.
constexpr std::array result_neutral_options = {"--json",    "--verbose", "--results",
                                               "--threads", "--domain",  "--from"};

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string full_name(const fs::path& file) {
  std::error_code ignored;
  return fs::absolute(file, ignored).lexically_normal();
}

/// By name, with numbers in their own order: `instance2` comes before `instance10`.
std::vector<fs::path> rddl_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const fs::path& file = entry->path();
    std::error_code ignored;
    if (strcasecmp(file.extension().c_str(), ".rddl") == 0 && !file.filename().string().starts_with('.') &&
        !entry->is_directory(ignored)) {
      files.push_back(file);
    }
  }
  if (failure) {
    throw Error(Error::Kind::Input, folder.string() + ":1:1: cannot read the folder: " + failure.message());
  }
  std::ranges::sort(
      files, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

std::shared_ptr<const Source> read_domain(const fs::path& file) {
  return std::make_shared<Source>(Source::read(file));
}

void name_inputs(std::vector<Input>& inputs) {
  constexpr std::size_t suffix_length = 8;
  std::map<fs::path, int> uses;
  for (const Input& input : inputs) {
    ++uses[input.file.stem()];
  }
  for (Input& input : inputs) {
    input.name = input.file.stem();
    if (uses[input.name] > 1 || input.name.find_first_not_of('.') == std::string::npos) {
      input.name += "-" + digest(full_name(input.file)).substr(0, suffix_length);
    }
  }
}

} // namespace

std::vector<Input> list_inputs(const Options& options) {
  std::vector<fs::path> files;
  for (const fs::path& given : options.files) {
    std::error_code ignored;
    std::ranges::move(fs::is_directory(given, ignored) ? rddl_files_in(given) : std::vector{given},
                      std::back_inserter(files));
  }
  // By folder. The competitions keep a `domain.rddl` beside its instances.
  std::map<fs::path, std::shared_ptr<const Source>> domains;
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code ignored;
    if (!options.domain.empty()) {
      return fs::equivalent(file, options.domain, ignored);
    }
    if (file.filename() != "domain.rddl") {
      return false;
    }
    domains[file.parent_path()] = read_domain(file);
    return true;
  });
  const std::shared_ptr<const Source> named = options.domain.empty() ? nullptr : read_domain(options.domain);
  if (files.empty()) {
    throw Error(Error::Kind::Input,
                options.files.front().string() + ":1:1: there is no instance's file here");
  }
  std::vector<Input> inputs;
  inputs.reserve(files.size());
  for (const fs::path& file : files) {
    inputs.push_back({file, named ? named : domains[file.parent_path()], {}});
  }
  name_inputs(inputs);
  return inputs;
}

ResultKeys::ResultKeys(const Options& options) : settings_(version) {
  for (const auto& [name, value] : options.given) {
    if (std::ranges::find(result_neutral_options, name) == result_neutral_options.end()) {
      settings_ += digest(name) + digest(value);
    }
  }
  for (const std::filesystem::path& file : {options.from, options.series_file}) {
    if (!file.empty() && !options.results.empty()) {
      settings_ += digest(Source::read(file).text);
    }
  }
}

std::string ResultKeys::of(const Input& input, std::string_view text) const {
  return digest(settings_ + digest(full_name(input.file)) + digest(text) +
                (input.domain ? digest(input.domain->text) : ""));
}

} // namespace gradplan::cli
